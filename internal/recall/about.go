package recall

import (
	"time"

	"github.com/unelide/unelide/internal/store"
	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
)

// About says what an event is and where it belongs.
type About struct {
	Ref      transcript.Ref    `json:"ref"`
	Session  string            `json:"session"`
	Role     transcript.Role   `json:"role"`
	Kind     transcript.Kind   `json:"kind"`
	Origin   transcript.Origin `json:"origin,omitempty"`
	Tool     string            `json:"tool,omitempty"`
	Outcome  transcript.Status `json:"outcome"` // empty unless it is a result
	ExitCode *int              `json:"exit_code,omitempty"`
	Time     time.Time         `json:"time,omitzero"`
}

const toolNameChars = 100

func about(f store.Found) About {
	a := About{
		Ref: f.Ref, Session: f.Session, Role: f.Role, Kind: f.Kind, Origin: f.Origin,
		Tool: redact.Text(f.Tool), Time: f.Time.UTC(),
	}
	if f.Kind == transcript.Result {
		a.Outcome = f.Outcome.State()
		if f.Outcome.HasExit {
			a.ExitCode = new(f.Outcome.Exit)
		}
	}
	return a
}

// Label describes the event on one line, such as "Bash result, failed (exit 1)".
func (a About) Label() string {
	who := string(a.Role)
	if a.Tool != "" {
		who = textutil.Clip(textutil.OneLine(a.Tool), toolNameChars)
	}
	label := who + " " + string(a.Kind)
	switch {
	case a.Kind == transcript.Result:
		outcome := transcript.Outcome{Status: a.Outcome}
		if a.ExitCode != nil {
			outcome.Exit, outcome.HasExit = *a.ExitCode, true
		}
		return label + ", " + outcome.String()
	case a.Origin != "" && a.Origin != transcript.Typed:
		// The client wrote it, so it must not pass for the user's words.
		return "client message (" + string(a.Origin) + ")"
	}
	return label
}
