// Package realserver tests the proxy against llama.cpp's server, which has a real
// tokenizer, chat template, prompt cache and context limit. What its tiny model
// says plays no part. .ci/model installs both.
package realserver
