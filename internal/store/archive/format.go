// Package archive writes and reads exports: sessions as JSON Lines, with their
// ids and refs. docs/cli.md describes the format.
package archive

import (
	"bytes"
	"encoding/json"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/unelide/unelide/internal/transcript"
)

const version = 1

// The format has its own types, so that renaming a field elsewhere cannot
// change it.

// line has Version, or one of the fields from Owner to End.
type line struct {
	Version  int         `json:"unelide_export,omitempty"`
	Redacted *bool       `json:"redacted,omitempty"`
	Store    *wholeStore `json:"store,omitempty"`

	Owner     *owner     `json:"owner,omitempty"`
	Token     *token     `json:"token,omitempty"`
	Tombstone *tombstone `json:"tombstone,omitempty"`

	Session *session `json:"session,omitempty"`
	Entry   *entry   `json:"entry,omitempty"`
	Record  *record  `json:"record,omitempty"`
	Request *request `json:"request,omitempty"`
	End     *end     `json:"end,omitempty"`

	// An entry's source bytes are in Raw if they can stand there unchanged, and
	// in RawText if not.
	Raw     json.RawMessage `json:"raw,omitempty"`
	RawText text            `json:"raw_text,omitempty"`
}

// end closes an export, so that one that was cut short is noticed.
type end struct {
	Lines int `json:"lines"` // before this one
}

type session struct {
	ID       text          `json:"id"`
	Parent   text          `json:"parent,omitempty"`
	Agent    text          `json:"agent,omitempty"`
	Model    text          `json:"model,omitempty"`
	Repo     text          `json:"repo,omitempty"`
	Branch   text          `json:"branch,omitempty"`
	Revision text          `json:"revision,omitempty"`
	Folder   text          `json:"folder,omitempty"`
	Started  time.Time     `json:"started,omitzero"`
	Updated  time.Time     `json:"updated,omitzero"`
	Expires  time.Time     `json:"expires,omitzero"`
	Leaf     transcript.ID `json:"leaf,omitzero"`
	Source   source        `json:"source,omitzero"`
	History  *history      `json:"history,omitempty"`
}

type source struct {
	Path   text   `json:"path,omitempty"`
	Format string `json:"format,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	Digest []byte `json:"digest,omitempty"`
}

type entry struct {
	ID       transcript.ID   `json:"id"`
	Parent   transcript.ID   `json:"parent,omitzero"`
	Role     transcript.Role `json:"role,omitempty"`
	Digest   []byte          `json:"digest"`
	API      transcript.API  `json:"api,omitempty"`
	WireSpan *[2]int         `json:"wire_span,omitempty"` // where the wire message is in the source bytes
	Wire     text            `json:"wire,omitempty"`      // or the message, if it is not part of them
	Reply    text            `json:"reply,omitempty"`
	Folder   text            `json:"folder,omitempty"`
	Time     time.Time       `json:"time,omitzero"`
	Compacts bool            `json:"compacts,omitempty"`
	Kept     int             `json:"kept,omitempty"`
	Pinned   bool            `json:"pinned,omitempty"`
	Events   []event         `json:"events"`
}

type event struct {
	ID           transcript.ID     `json:"id"`
	Ref          transcript.Ref    `json:"ref"`
	Kind         transcript.Kind   `json:"kind"`
	Origin       transcript.Origin `json:"origin,omitempty"`
	Tool         text              `json:"tool,omitempty"`
	CallID       text              `json:"call_id,omitempty"`
	Call         transcript.ID     `json:"call,omitzero"`
	Outcome      transcript.Status `json:"outcome,omitempty"`
	ExitCode     *int              `json:"exit_code,omitempty"`
	Handle       text              `json:"handle,omitempty"`
	Images       int               `json:"images,omitempty"`
	Documents    int               `json:"documents,omitempty"`
	OpaqueTokens int               `json:"opaque_tokens,omitempty"`
	DisplayChars int               `json:"display_chars,omitempty"`
	Erased       bool              `json:"erased,omitempty"`
	Text         text              `json:"text,omitempty"`
}

type record struct {
	Anchor transcript.ID         `json:"anchor"`
	Kind   transcript.RecordKind `json:"kind"`
	Key    text                  `json:"key"`
	Time   time.Time             `json:"time,omitzero"`
	Detail transcript.Detail     `json:"detail,omitzero"`
	Text   text                  `json:"text,omitempty"`
}

type request struct {
	Leaf       transcript.ID  `json:"leaf,omitzero"`
	Window     int            `json:"window,omitempty"`
	API        transcript.API `json:"api,omitempty"`
	Model      text           `json:"model,omitempty"`
	Settings   text           `json:"settings,omitempty"`
	FullTokens int            `json:"full_tokens,omitempty"`
	ViewTokens int            `json:"view_tokens,omitempty"`
	Usage      usage          `json:"usage,omitzero"`
	Time       time.Time      `json:"time,omitzero"`

	// These are nil when they repeat the session's previous request.
	Prompt *text `json:"prompt,omitempty"`
	Tools  *text `json:"tools,omitempty"`
}

type usage struct {
	Input      int `json:"input"`
	CacheRead  int `json:"cache_read"`
	CacheWrite int `json:"cache_write"`
	Output     int `json:"output"`
	Reread     int `json:"-"`
}

// text is any bytes. It is written as a JSON string, or as {"base64":…} if it
// is not valid UTF-8, which a JSON string cannot hold.
type text string

type encodedText struct {
	Base64 []byte `json:"base64"`
}

func (t text) MarshalJSON() ([]byte, error) {
	if !utf8.ValidString(string(t)) {
		return marshal(encodedText{[]byte(t)})
	}
	return marshal(string(t))
}

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(t))
	}
	var encoded encodedText
	if err := json.Unmarshal(data, &encoded); err != nil {
		return err
	}
	if encoded.Base64 == nil {
		return errors.New("text in an unknown encoding")
	}
	*t = text(encoded.Base64)
	return nil
}

// marshal is json.Marshal without the escapes for HTML, which hinder grep.
func marshal(v any) ([]byte, error) {
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}
