// Package views holds a digest of every view of the long corpus sessions, so
// that no change alters what models are sent by accident. Its test uses only the
// command line and the public package, and so can be copied to another version.
package views
