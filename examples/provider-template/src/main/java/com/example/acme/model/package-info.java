/** The device and its kernel driver, for the emulated backend. It translates; the software adapter does the verbs. */
package com.example.acme.model;
