/** A mapped file of any size, pulled by one-sided reads. */
@NullMarked
package com.example.verbs.transfer;

import org.jspecify.annotations.NullMarked;
