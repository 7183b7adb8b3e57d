package bedrock

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/unelide/unelide/internal/wire/codec"
)

func TestPathsNameTheModel(t *testing.T) {
	const arn = "arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-5-6"
	for _, c := range []struct {
		path, model string
		streamed    bool
		swapped     string
	}{
		{"/model/m:0/invoke", "m:0", false, "/model/new/invoke"},
		{"/gw/model/" + arn + "/converse-stream", arn, true, "/gw/model/new/converse-stream"},
		{"/model/invoke", "", false, "/model/invoke"},
		{"", "", false, ""},
	} {
		if model, streamed := Read(c.path); model != c.model || streamed != c.streamed || WithModel(c.path, "new") != c.swapped {
			t.Errorf("%q: got %q, %t and %q, want %+v", c.path, model, streamed, WithModel(c.path, "new"), c)
		}
	}
}

func TestOnlyAWholeFrameIsAnEvent(t *testing.T) {
	frame, r := Chunks.Append(nil, "ping", []byte(`{"type":"ping"}`)), Chunks.NewReader()
	for i := 1; i < len(frame); i++ {
		flipped := bytes.Clone(frame)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{frame[:i], flipped} {
			r.Reset(bytes.NewReader(damaged))
			if _, err := r.Next(); err == nil || errors.Is(err, io.EOF) {
				t.Fatalf("damage at byte %d gave %v, want a broken stream", i, err)
			}
		}
	}
	r.Reset(bytes.NewReader(frame))
	if event, err := r.Next(); err != nil || string(event.Data) != `{"type":"ping"}` || !bytes.Equal(event.Raw, frame) {
		t.Errorf("got %q and %v", event, err)
	}
	if _, err := r.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("got %v at the end, want EOF", err)
	}
}

func TestErrorsAreExceptions(t *testing.T) {
	for _, framing := range []codec.Framing{Events, Chunks} {
		r := framing.NewReader()
		r.Reset(bytes.NewReader(framing.Append(nil, ErrorEvent, []byte(`{"error":{"type":"rate_limit_error","message":"wait"}}`))))
		const want = `{"type":"error","error":{"type":"throttlingException","message":"wait"}}`
		if event, err := r.Next(); err != nil || string(event.Name) != ErrorEvent || string(event.Data) != want {
			t.Errorf("got %q and %v, want %s", event, err, want)
		}
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(Chunks.Append(Events.Append(nil, ErrorEvent, []byte(`{"error":{"message":"m"}}`)), "ping", []byte(`{}`)))
	f.Fuzz(func(t *testing.T, stream []byte) {
		r := Chunks.NewReader()
		r.Reset(bytes.NewReader(stream))
		var read []byte
		event, err := r.Next()
		for ; err == nil; event, err = r.Next() {
			read = append(read, event.Raw...)
		}
		if !bytes.HasPrefix(stream, read) || errors.Is(err, io.EOF) != (len(read) == len(stream)) {
			t.Errorf("read %q of %q, and then %v", read, stream, err)
		}
	})
}
