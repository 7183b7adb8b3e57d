package rawjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestValidateNamesTheCause(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for input, want := range map[string]error{
		` {"a":[1,-2.5e+3,true,null,"\u00e9"]} `: nil,
		nested(MaxDepth):                         nil,
		nested(MaxDepth + 1):                     ErrDepth,
		`{"a":"cut`:                              ErrTruncated,
		`{"a":"cut\u00`:                          ErrTruncated,
		`{"a":1,}`:                               ErrSyntax,
		`[01]`:                                   ErrSyntax,
		"\"a\nb\"":                               ErrSyntax,
		`{} {}`:                                  ErrSyntax,
	} {
		if got := Validate([]byte(input)); !errors.Is(got, want) {
			t.Errorf("Validate(%.30q) = %v, want %v", input, got, want)
		}
	}
}

func TestEditsLeaveOtherBytesAlone(t *testing.T) {
	o := AsObject([]byte(`{ "a" : 1.0 , "\u0062":"<\u00e9>",  "c":[ ] }`))
	for want, got := range map[string]Object{
		`{ "a" : 22 , "\u0062":"<\u00e9>",  "c":3 }`:               o.Set("a", []byte("22")).Set("c", []byte("3")),
		`{ "a" : 1.0 , "\u0062":"<\u00e9>",  "c":[ ],"d":"<&\n" }`: o.SetText("d", "<&\n"),
		`{ "\u0062":"<\u00e9>",  "c":[ ] }`:                        o.Delete("a"),
		`{ "a" : 1.0,  "c":[ ] }`:                                  o.Delete("b"),
		`{ "a" : 1.0 }`:                                            o.Only("a"),
		`{"x":""}`:                                                 o.Only().SetText("x", ""),
	} {
		if string(got.Raw) != want {
			t.Errorf("got %s, want %s", got.Raw, want)
		}
	}
}

func TestHashSeesOnlyContent(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`{"a":"é/😀","b":[1]}`, ` { "b":[ 1 ], "\u0061":"\u00e9\/\ud83d\ude00" }`, true},
		{`[1,2]`, `[2,1]`, false},
		{`"1"`, `1`, false},
		{`{}`, `[]`, false},
		{`{"a":"bc"}`, `{"ab":"c"}`, false},
	} {
		a, errA := Hash([]byte(c.a))
		b, errB := Hash([]byte(c.b))
		if errA != nil || errB != nil || (a == b) != c.same {
			t.Errorf("%s and %s: same = %v (%v, %v), want %v", c.a, c.b, a == b, errA, errB, c.same)
		}
	}
}

func TestValidUnicodeMendsCutCharacters(t *testing.T) {
	got := string(ValidUnicode([]byte(`"\ud83d\ude00 \\ud83d \ud83d ` + "\xff\"")))
	if want := `"\ud83d\ude00 \\ud83d \ufffd ` + "\ufffd\""; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzAgreesWithStandardLibrary(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":null}],"a":"x"}`, `"long enough \ud83d\ude00\ud83d\n"`, `-0.1E5`, `{"a"`, "[\x00]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		err := Validate(data)
		if want := json.Valid(data); (err == nil) != want && !errors.Is(err, ErrDepth) {
			t.Fatalf("Validate = %v, want valid = %v", err, want)
		}
		if _, hashErr := Hash(data); (hashErr == nil) != (err == nil) {
			t.Fatalf("Hash error = %v, want %v", hashErr, err)
		}
		var text string
		if json.Unmarshal(data, &text) == nil && utf8.Valid(data) && Unquote(bytes.TrimSpace(data)) != text {
			t.Fatalf("Unquote = %q, want %q", Unquote(data), text)
		}
		if err := json.Unmarshal(Quote(string(data)), &text); err != nil || utf8.Valid(data) && text != string(data) {
			t.Fatalf("Quote reads back as %q, %v", text, err)
		}
		edited := AsObject(data).SetText("a", "x").Delete("b").SetText("c", "y")
		if o, err := ParseObject(edited.Raw); err != nil || o.Text("a") != "x" || o.Has("b") {
			t.Fatalf("edits gave %s, %v", edited.Raw, err)
		}
	})
}
