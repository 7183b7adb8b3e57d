package config

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/unelide/unelide/internal/clients"
	"github.com/unelide/unelide/internal/plan"
)

// An empty value is usually a script's unset variable, and must not pass for
// the default.
var errEmpty = errors.New("it is empty")

func parseText(s string) (string, error) {
	if s == "" {
		return "", errEmpty
	}
	return s, nil
}

// ParseName takes a name for an owner or a token: one that reads in a list as
// it was typed.
func ParseName(s string) (string, error) {
	const longest = 100
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	if len(s) > longest || s != strings.TrimSpace(s) || strings.ContainsFunc(s, unprintable) {
		return "", fmt.Errorf("want a printable name of up to %d bytes, with no space at either end", longest)
	}
	return parseText(s)
}

func parseLogFormat(s string) (isJSON bool, err error) {
	if s != "text" && s != "json" {
		return false, errors.New("want text or json")
	}
	return s == "json", nil
}

func parseLogLevel(s string) (level slog.Level, err error) {
	if level.UnmarshalText([]byte(s)) != nil {
		return 0, errors.New("want debug, info, warn or error")
	}
	return level, nil
}

// parseInt takes 100_000 too, as TOML does.
func parseInt(s string) (int, error) { return strconv.Atoi(strings.ReplaceAll(s, "_", "")) }

func atLeast(least int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := parseInt(s)
		if err != nil || n < least {
			return 0, fmt.Errorf("want a whole number, %d or more", least)
		}
		return n, nil
	}
}

func parseBool(s string) (bool, error) {
	switch strings.ToLower(s) {
	case "true", "on", "1":
		return true, nil
	case "false", "off", "0":
		return false, nil
	}
	return false, errors.New("want true or false")
}

func parseMode(s string) (plan.Mode, error) {
	trial := plan.Defaults(plan.DefaultBudget)
	trial.Mode = plan.Mode(s)
	return trial.Mode, trial.Validate()
}

func parseChars(s string) (int, error) {
	if s == "off" {
		return plan.Off, nil
	}
	n, err := parseInt(s)
	if err != nil || n <= 0 {
		return 0, errors.New("want a positive number of characters, or off")
	}
	return n, nil
}

// setSpill takes a size for all tools, or for one.
func setSpill(c *Config, s string) (err error) {
	spill := &c.Plan.Spill
	tool, size, named := strings.Cut(s, "=")
	switch {
	case !named:
		spill.Chars, err = parseChars(s)
		return err
	case tool == "":
		return errors.New("want a tool's name before =")
	case spill.Tools == nil:
		spill.Tools = map[string]int{}
	}
	spill.Tools[clients.Canonical(tool)], err = parseChars(size)
	return err
}

func parseAddress(s string) (string, error) {
	_, port, err := net.SplitHostPort(s)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", errors.New("want HOST:PORT, such as 127.0.0.1:7878")
	}
	return s, nil
}

func parseUpstream(s string) (*url.URL, error) {
	u, err := url.Parse(s)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New("want a URL that starts with https:// or http://")
	case u.User != nil:
		return nil, errors.New("the URL cannot hold a user or password: the client sends its own credentials")
	}
	return u, nil
}

var byteUnits = map[string]int64{"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}

func parseBytes(s string) (int64, error) {
	name := strings.TrimLeft(s, "0123456789_")
	n, err := parseInt(strings.TrimSuffix(s, name))
	unit := byteUnits[strings.ToLower(strings.TrimSpace(name))]
	if err != nil || n <= 0 || unit == 0 || int64(n) >= math.MaxInt64/unit {
		return 0, errors.New("want a positive size, such as 500kB or 64MiB")
	}
	return int64(n) * unit, nil
}

func parseDuration(s string) (time.Duration, error) {
	d, err := time.ParseDuration(s)
	if err != nil || d <= 0 {
		return 0, errors.New("want a positive duration, such as 90s or 10m")
	}
	return d, nil
}

func parseLifetime(s string) (time.Duration, error) {
	if s == "off" {
		return plan.Off, nil
	}
	d, err := parseDuration(s)
	if err != nil {
		return 0, errors.New("want off, or a positive duration such as 5m or 1h")
	}
	return d, nil
}

// parseRetention takes whole days too.
func parseRetention(s string) (time.Duration, error) {
	if s == "off" {
		return 0, nil
	}
	const day = 24 * time.Hour
	d, err := time.ParseDuration(s)
	if count, ok := strings.CutSuffix(s, "d"); ok {
		if days, bad := parseInt(count); bad == nil && days > 0 && int64(days) <= int64(math.MaxInt64/day) {
			d, err = time.Duration(days)*day, nil
		}
	}
	// Read as minutes, 6m would erase what was meant to stay for months.
	if err != nil || d <= 0 || strings.HasSuffix(s, "m") && !strings.Contains(s, "h") {
		return 0, errors.New("want off, or a positive duration such as 30d or 12h")
	}
	return d, nil
}

func either(one, other string) func(string) (string, error) {
	return func(s string) (string, error) {
		if s != one && s != other {
			return "", errors.New("want " + one + " or " + other)
		}
		return s, nil
	}
}

func parseEvidence(s string) (string, error) {
	if s == "all-agents" {
		return s, nil
	}
	switch on, err := parseBool(s); {
	case s == "on" || on:
		return "on", nil
	case s == "off" || err == nil:
		return "off", nil
	}
	return "", errors.New("want off, on or all-agents")
}
