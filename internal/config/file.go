package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/text/redact"
	"github.com/unelide/unelide/internal/text/textutil"
)

const (
	fileFlag     = "config"
	maxFileBytes = 1 << 20
)

// readFile gives the file's settings by name. Only the default file may be missing.
func readFile(f *pflag.FlagSet) (map[string]given, error) {
	for _, g := range []given{fromFlag(f, fileFlag), fromEnvironment(fileFlag, path)} {
		if len(g.values) == 0 {
			continue
		}
		name := g.values[len(g.values)-1]
		if name == "" {
			return nil, fmt.Errorf("%s: %w", g.Where, errEmpty)
		}
		return readNamed(name)
	}
	folder := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(folder) {
		var err error
		folder, err = os.UserConfigDir()
		if err != nil {
			return nil, nil // With no home there is no default file.
		}
	}
	found, err := readNamed(filepath.Join(folder, "unelide", "config.toml"))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return found, err
}

func readNamed(name string) (map[string]given, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, fmt.Errorf("read settings: %w", err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("read settings: %w", err)
	case len(data) > maxFileBytes:
		return nil, fmt.Errorf("%s: a settings file cannot be over 1 MiB", name)
	}
	return parseFile(name, textutil.Decode(data))
}

// parseFile reads the syntax tree, as decoding would lose the line numbers.
func parseFile(name string, data []byte) (map[string]given, error) {
	line := func(offset int) string {
		return fmt.Sprintf("%s: line %d", name, 1+bytes.Count(data[:offset], []byte("\n")))
	}
	found := map[string]given{}
	var p unstable.Parser
	for p.Reset(data); p.NextExpression(); {
		node := p.Expression()
		keys := node.Key()
		keys.Next()
		key, where := string(keys.Node().Data), line(int(keys.Node().Raw.Offset))
		i := slices.IndexFunc(settings, func(s setting) bool { return s.name == strings.ReplaceAll(key, "_", "-") })
		if i < 0 {
			return nil, fmt.Errorf("%s: unknown key %q; the keys are %s", where, textutil.Clip(redact.Text(key), 40), strings.Join(Keys(), ", "))
		}
		s := settings[i]
		where += ": " + key
		if node.Kind != unstable.KeyValue || !keys.IsLast() {
			return nil, fmt.Errorf("%s: want %s = VALUE, not a table", where, key)
		}
		if _, again := found[s.name]; again {
			return nil, fmt.Errorf("%s: it is set twice", where)
		}
		values, err := valuesOf(node.Value(), s.form)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", where, err)
		}
		found[s.name] = given{Source{File, where}, values, filepath.Dir(name)}
	}
	if bad, ok := errors.AsType[*unstable.ParserError](p.Error()); ok {
		// The highlight is a part of data, or nil at its end.
		return nil, fmt.Errorf("%s: not valid TOML: %s", line(min(len(data), max(0, cap(data)-cap(bad.Highlight)))), bad.Message)
	}
	return found, p.Error()
}

func valuesOf(node *unstable.Node, form form) (values []string, err error) {
	switch {
	case node.Kind == unstable.Array && form == list:
		for items := node.Children(); items.Next(); {
			item, err := valuesOf(items.Node(), single)
			if err != nil {
				return nil, err
			}
			values = append(values, item...)
		}
		return values, nil
	case node.Kind != unstable.String && form == path:
		return nil, errors.New("want a path in quotes")
	case node.Kind == unstable.Array || node.Kind == unstable.InlineTable:
		return nil, errors.New("want a string, a number, true or false")
	}
	return []string{string(node.Data)}, nil
}

// Keys gives the keys that the file may hold.
func Keys() []string {
	var keys []string
	for _, s := range settings {
		keys = append(keys, keyOf(s.name))
	}
	return keys
}

func keyOf(name string) string { return strings.ReplaceAll(name, "-", "_") }

// resolve makes a path in the file mean the same from every folder.
func (g given) resolve(form form, value string) string {
	if form != path || g.Layer != File || value == "" || filepath.IsAbs(value) || strings.Contains(value, "://") {
		return value
	}
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return filepath.Join(g.folder, value)
}
