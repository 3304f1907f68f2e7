/** Acme, a made-up adapter: its provider, and the verb that it adds. */
package com.example.acme;
