package clients

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/text/rawjson"
	"github.com/unelide/unelide/internal/text/textutil"
)

// settings is a JSON value from a client's configuration. Edits keep the
// members that we don't know, and their order.
type settings []byte

// readSettings merges the files that exist. Later ones win.
func (l *Launch) readSettings(paths ...string) (settings, error) {
	var all settings
	for _, path := range paths {
		data, err := l.ReadFile(path)
		if err != nil {
			return nil, err
		}
		s, err := parseSettings(path, data)
		if err != nil {
			return nil, err
		}
		all = all.merge(s)
	}
	return all, nil
}

// parseSettings reads an object that may have comments and trailing commas.
func parseSettings(source string, data []byte) (settings, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return settings("{}"), nil
	}
	data, err := hujson.Minimize(append(bytes.Clone(data), '\n'))
	if err != nil {
		// Keep only the place: the rest may quote a key.
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return nil, fmt.Errorf("%s: %s: invalid JSON", source, place)
	}
	if _, err := rawjson.ParseObject(data); err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return data, nil
}

func (s settings) members() []rawjson.Member { return rawjson.AsObject(s).Members }

func (s settings) get(path ...string) settings {
	for _, key := range path {
		s = rawjson.AsObject(s).Get(key)
	}
	return s
}

func (s settings) text(path ...string) string { return rawjson.Unquote(s.get(path...)) }

func (s settings) isTrue(path ...string) bool { return string(s.get(path...)) == "true" }

// with gives a copy that has the JSON value at path.
func (s settings) with(value []byte, path ...string) settings {
	if len(path) == 0 {
		return value
	}
	return rawjson.AsObject(s).Set(path[0], s.get(path[0]).with(value, path[1:]...)).Raw
}

func (s settings) withText(value string, path ...string) settings {
	return s.with(rawjson.Quote(value), path...)
}

// merge lays over on s. Objects merge, and other values replace.
func (s settings) merge(over settings) settings {
	if !bytes.HasPrefix(s, []byte("{")) || !bytes.HasPrefix(over, []byte("{")) {
		return over
	}
	for _, m := range over.members() {
		s = s.with(s.get(m.Key).merge(m.Value), m.Key)
	}
	return s
}

// urlsAt gives a reader of the URLs at a gjson path in a settings file.
func urlsAt(path string) func([]byte) []string {
	return func(data []byte) (urls []string) {
		data, err := hujson.Standardize(append(bytes.Clone(textutil.Decode(data)), '\n'))
		if err != nil {
			return nil
		}
		for _, value := range gjson.GetBytes(data, path).Array() {
			if value.Str != "" {
				urls = append(urls, value.Str)
			}
		}
		return urls
	}
}
