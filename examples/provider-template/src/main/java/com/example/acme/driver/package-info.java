/** The driver: it encodes requests, rings doorbells and decodes completions. It knows nothing of the model. */
package com.example.acme.driver;
