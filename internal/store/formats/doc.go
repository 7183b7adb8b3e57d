// Package formats holds a store of each format, made by the version that wrote
// that format, and tests that this version opens them whole. The files in
// testdata are never made again: a test that fails here has found a change that
// would break a user's store.
package formats
