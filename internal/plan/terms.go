package plan

import "github.com/unelide/unelide/internal/transcript"

// Terms gives the part of the settings that is stored with each request.
func (s Settings) Terms() transcript.Terms {
	return transcript.Terms{Budget: s.Budget, Mode: string(s.Mode), KeepFirst: s.KeepFirst, MaxMessages: s.MaxMessages}
}
