// Package builders runs the Python and TypeScript examples through unelide serve.
// .ci/builders installs what they need.
package builders
