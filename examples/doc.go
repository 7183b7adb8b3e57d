// Package examples shows Unelide at work with the providers' official SDKs. It is
// a module of its own, so that users of the library don't depend on them.
package examples
