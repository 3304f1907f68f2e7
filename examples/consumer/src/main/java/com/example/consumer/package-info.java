/** The smallest application that is built apart from Verbatim, against its installed jars. */
package com.example.consumer;
