package store

import (
	"context"
	"time"

	"github.com/unelide/unelide/internal/transcript"
)

// Follower lets a process see what others have done to a session.
type Follower interface {
	// Changes gives what was added after since, or all that there is if the
	// session has had an erasure in between. A session that is not stored has
	// none. One that was erased gives transcript.ErrPurged or ErrExpired.
	Changes(ctx context.Context, owner, session string, since Cursor) (Changes, error)

	// Fill replaces outlines from Changes with their whole records. erasures is the
	// count in the cursor that came with them. If the session has had another erasure
	// since, Fill reports false and replaces none.
	Fill(ctx context.Context, owner, session string, erasures int, outlines []*transcript.Record) (current bool, err error)
}

// Cursor is a point in a session's history. The zero value is its start.
type Cursor struct {
	Record, Request int64
	Erasures        int // how many the session has had
}

// Changes leads from one cursor to the next.
type Changes struct {
	Records  []transcript.Record  // their outlines, in the order stored
	Requests []transcript.Request // in that order too, without their prompts and tools
	Next     Cursor

	Leaf    transcript.ID // the session's, as it is now
	Expires time.Time     // likewise
}
