package transcript

import "errors"

// The reasons why a ref or a session cannot be read.
var (
	// ErrNotFound also answers for what is out of scope, so that a caller
	// cannot learn what exists there.
	ErrNotFound = errors.New("unknown")
	ErrExpired  = errors.New("expired")
	ErrPurged   = errors.New("purged")
)
