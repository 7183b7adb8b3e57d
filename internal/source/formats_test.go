package source

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/unelide/unelide/internal/transcript"
)

// fixture is testdata/FORMAT.jsonl, which holds one record of an unknown type,
// with the outline of its path from testdata/FORMAT.path. A format with several
// layouts also has FORMAT+LAYOUT.jsonl.
type fixture struct {
	format, text, path string
}

func (f fixture) lines() []string { return strings.Split(strings.TrimSpace(f.text), "\n") }
func (f fixture) array() string   { return "[" + strings.Join(f.lines(), ",") + "]" }

func fixtures(tb testing.TB) []fixture {
	tb.Helper()
	names := []string{"anthropic", "chat", "responses"}
	for _, f := range formats {
		names = append(names, f.name)
	}
	var all []fixture
	for _, name := range names {
		variants, _ := filepath.Glob(filepath.Join("testdata", name+"+*.jsonl"))
		for _, file := range append(variants, filepath.Join("testdata", name+".jsonl")) {
			path := strings.TrimSuffix(file, ".jsonl") + ".path"
			all = append(all, fixture{name, string(readFile(tb, file)), string(readFile(tb, path))})
		}
	}
	return all
}

func eachFormat(t *testing.T, test func(*testing.T, fixture)) {
	t.Helper()
	for _, f := range fixtures(t) {
		t.Run(f.format, func(t *testing.T) { test(t, f) })
	}
}

func pretty(text string) string {
	var b bytes.Buffer
	_ = json.Indent(&b, []byte(text), "", "  ")
	return b.String()
}

func encodeUTF16(order binary.AppendByteOrder, text string) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func ids(entries []*transcript.Entry) (all []transcript.ID) {
	for _, e := range entries {
		all = append(all, e.ID)
	}
	return all
}

func TestFormatGivesItsPathAndLosesNothing(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fixture) {
		got := mustRead(t, f.text)
		checkPath(t, got, f.path)
		checkNothingLost(t, got, []byte(f.text))
		if source := got.Session.Source; source.Format != f.format || source.Offset != int64(len(f.text)) {
			t.Errorf("source = %+v, want %s and %d bytes", source, f.format, len(f.text))
		}
		if got.Unknown != 1 || len(got.Problems) != 0 {
			t.Errorf("%d unknown records and problems %v, want 1 and none", got.Unknown, got.Problems)
		}
	})
}

func TestResavedFileHasTheSameIDs(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fixture) {
		want := ids(mustRead(t, f.text).Entries)
		for name, text := range map[string]string{
			"BOM":             "\uFEFF" + f.text,
			"CRLF":            strings.ReplaceAll(f.text, "\n", "\r\n"),
			"blank lines":     "\n" + strings.ReplaceAll(f.text, "\n", "\n \n  "),
			"no last newline": strings.TrimSpace(f.text),
			"one line":        strings.ReplaceAll(f.text, "\n", ""),
			"array":           f.array(),
			"UTF-16LE":        encodeUTF16(binary.LittleEndian, "\uFEFF"+f.text),
			"UTF-16BE":        encodeUTF16(binary.BigEndian, "\uFEFF"+f.text),
		} {
			if got := mustRead(t, text); !slices.Equal(ids(got.Entries), want) || len(got.Problems) > 0 {
				t.Errorf("%s: ids %v and problems %v, want %v and none", name, ids(got.Entries), got.Problems, want)
			}
		}
	})
}

func TestPrettyPrintedFileHasTheSamePath(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fixture) {
		var records []string
		for _, line := range f.lines() {
			records = append(records, pretty(line))
		}
		checkPath(t, mustRead(t, strings.Join(records, "\n")), f.path)
		checkPath(t, mustRead(t, pretty(f.array())), f.path)
	})
}

func TestEveryPrefixGivesAPrefixOfTheIDs(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fixture) {
		for _, text := range []string{f.text, f.array()} {
			whole := mustRead(t, text)
			for n := range len(text) {
				checkPrefix(t, testName, whole, []byte(text[:n]))
			}
		}
	})
}

func TestDamagedLineIsKeptAndReported(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fixture) {
		for _, damage := range []string{`{"type":"us`, `{"type":`, `{"a":[1,`, "[warn] disk", "\xff\x01junk", "\x00\x00\x00\x00", "42"} {
			for _, at := range []int{0, 2, len(f.lines())} {
				text := strings.Join(slices.Insert(f.lines(), at, damage), "\n")
				got := mustRead(t, text)
				checkPath(t, got, f.path)
				checkNothingLost(t, got, []byte(text))
				if len(got.Problems) != 1 || got.Problems[0].Line != at+1 {
					t.Errorf("%q: problems = %v, want one on line %d", damage, got.Problems, at+1)
				}
			}
		}
	})
}

func TestInvalidUTF8IsKept(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fixture) {
		text := strings.ReplaceAll(f.text, "Fix", "F\xffx")
		got := mustRead(t, text)
		checkPath(t, got, strings.ReplaceAll(f.path, "Fix", "F\xffx"))
		checkNothingLost(t, got, []byte(text))
	})
}

func FuzzRead(f *testing.F) {
	for _, fixture := range fixtures(f) {
		f.Add([]byte(fixture.text))
		f.Add([]byte(`{"schema_version":"ATIF-v1","steps":` + fixture.array() + "}"))
		f.Add([]byte(`{"model":"m","messages":` + pretty(fixture.array()) + "}"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := Read("test", bytes.NewReader(data)); err == nil {
			checkLaws(t, got)
		}
	})
}
