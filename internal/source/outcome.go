package source

import "github.com/unelide/unelide/internal/transcript"

// flagOutcome reads an outcome from a flag. Without the flag it settles nothing.
func flagOutcome(o object, key string, set, unset transcript.Status) transcript.Outcome {
	switch string(o.get(key)) {
	case "true":
		return transcript.Outcome{Status: set}
	case "false":
		return transcript.Outcome{Status: unset}
	}
	return transcript.Outcome{}
}

// exitOutcome prefers the exit code under key to flag, which is what the rest of
// the record says. A code that cannot be read never passes for success.
func exitOutcome(o object, key string, flag transcript.Outcome) transcript.Outcome {
	switch code, ok := o.number(key); {
	case ok:
		return transcript.Exited(code)
	case o.has(key) && flag.Status == transcript.OK:
		return transcript.Outcome{Status: transcript.Unknown}
	}
	return flag
}
