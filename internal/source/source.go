// Package source reads agents' transcripts and plain message histories.
//
// [Read] works in four steps: it loads the text, splits it into records, lets
// the first format that recognises the records grow a draft of the log, and
// seals that draft. A new format is one file and one row of formats. Where a
// client keeps its transcripts is in package clients.
package source

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/unelide/unelide/internal/text/textutil"
	"github.com/unelide/unelide/internal/transcript"
	"github.com/unelide/unelide/internal/wire"
)

// The reasons why Read refuses its input.
var (
	ErrEmpty         = errors.New("the input is empty")
	ErrBinary        = errors.New("the input is binary, not text")
	ErrNotRecognised = errors.New("not recognised as a transcript")
	ErrLimit         = errors.New("past a limit")
)

// Transcript is one session as its source holds it.
type Transcript struct {
	Session transcript.Session

	// Entries holds every record in file order, bookkeeping too, sealed and
	// annotated. A parent comes before its children.
	Entries []*transcript.Entry
	// Path is the live conversation from root to leaf. Each entry is the parent
	// of the next, and none is bookkeeping.
	Path []*transcript.Entry

	Client    bool          // a client's transcript rather than a plain history
	Request   *wire.Request // set when the input was a request body
	Subagents []*Transcript // conversations that the client wrote inline
	Unknown   int           // records of a type that we don't know, kept as bookkeeping
	Problems  []Problem     // in line order
}

// Problem is a fault that did not stop the reading: a damaged line, a call
// without a result or a result without a call. It holds no conversation text.
type Problem struct {
	Line  int
	Cause string
}

// format is one way to read records.
type format struct {
	// owns reports whether a record could only have come from this client.
	owns func(object) bool
	// read adds every record to the draft, or to one of its sub-agents.
	read func(*draft, []record)
	name string
	// list is the key of the records, if the client saves a run as one document.
	list string
}

// formats lists the clients. Plain histories come after all of them, because
// many clients embed one.
var formats = []format{
	{name: "qwen-code", owns: ownedByQwen, read: readQwen},
	{name: "claude-code", owns: ownedByClaude, read: readClaude},
	{name: "codex", owns: ownedByCodex, read: readCodex},
	{name: "pi", owns: ownedByPi, read: readPi},
	{name: "opencode", owns: ownedByOpencode, read: readOpencode, list: "messages"},
	{name: "openhands", owns: ownedByOpenHands, read: readOpenHands},
	{name: "swe-agent", owns: ownedBySWEAgent, read: readSWEAgent, list: "history"},
	{name: "mini-swe-agent", owns: ownedByMini, read: readMini, list: "messages"},
	{name: "atif", owns: ownedByATIF, read: readATIF, list: "steps"},
	{name: "kimi", owns: ownedByKimi, read: readKimi},
	{name: "dsh", owns: ownedByDSH, read: readDSH},
	{name: "gemini-cli", owns: ownedByGemini, read: readGemini, list: "messages"},
	{name: "copilot-cli", owns: ownedByCopilot, read: readCopilot},
}

// Read reads one transcript, which it recognises by content; name is its path,
// which gives the session's id where the records don't. What is damaged is kept
// as bookkeeping and listed in Problems.
// Errors from a refusal match ErrEmpty, ErrBinary, ErrNotRecognised or ErrLimit.
func Read(name string, r io.Reader) (*Transcript, error) {
	t, err := read(name, r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func read(name string, r io.Reader) (*Transcript, error) {
	input, err := load(r)
	if err != nil {
		return nil, err
	}
	// Hashing is a pass over the whole input that nothing else waits for.
	digest := make(chan [sha256.Size]byte, 1)
	go func() { digest <- sha256.Sum256(input) }()
	text, problems, err := expand(input)
	if err != nil {
		return nil, err
	}
	doc, err := split(textutil.Decode(text))
	if err != nil {
		return nil, err
	}
	d, err := recognise(name, doc)
	if err != nil {
		return nil, err
	}
	d.Problems = append(d.Problems, problems...)
	if doc.cutLine > 0 {
		d.Problems = append(d.Problems, Problem{doc.cutLine, "the list is cut off"})
	}
	sum := <-digest
	d.Session.Source.Offset, d.Session.Source.Digest = int64(len(input)), sum[:]
	return d.seal(), nil
}

func recognise(name string, doc document) (*draft, error) {
	for _, rec := range doc.records {
		if i := slices.IndexFunc(formats, func(f format) bool { return f.owns(rec.fields) || f.holdsRun(rec) }); i >= 0 {
			if len(doc.records) == 1 {
				if err := refuseLonePart(name, rec.fields); err != nil {
					return nil, err
				}
			}
			d := &draft{name: name}
			d.Client = true
			d.Session.Agent, d.Session.Source.Format = formats[i].name, formats[i].name
			formats[i].readRuns(d, doc.records)
			return d, nil
		}
	}
	if d, err := readPlain(doc); d != nil || err != nil {
		return d, err
	}
	return nil, refusal(doc.text, doc.records)
}

// refusal says why no format took the records.
func refusal(text []byte, records []record) error {
	switch {
	case len(records) == 0:
		return ErrEmpty
	case isBinary(text):
		return ErrBinary
	case records[0].damage != "":
		return fmt.Errorf("%w: line %d: %s", ErrNotRecognised, records[0].line, records[0].damage)
	}
	return fmt.Errorf("%w: it is JSON, but holds no messages in a format that we read", ErrNotRecognised)
}
