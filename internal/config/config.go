// Package config gathers the user's settings: from flags, then the environment,
// then one TOML file. The table in settings.go defines them all.
package config

import (
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/engine/cost"
	"github.com/unelide/unelide/internal/plan"
)

// Config is the settings in force.
type Config struct {
	Store        string // empty for the default
	Owner        string // empty for the local user
	Plan         plan.Settings
	Listen       string
	Upstream     *url.URL // nil if not set
	Shadow       bool
	RecallTools  bool
	Prices       map[string]cost.Price // the user's own, by model
	MCPToken     string
	MaxBodyBytes int64
	CacheBytes   int64
	StallTimeout time.Duration
	Retention    time.Duration // zero for none

	RecallScope      string // session or repository
	EvidenceProvider string // unelide or obelisk
	Evidence         string // off, on or all-agents
	SummaryModel     string
	SummaryTimeout   time.Duration

	Auth, AWSSign                 bool
	TLSCert, TLSKey               string
	MaxRequests, MaxOwnerRequests int
	MaxOwnerBytes                 int64 // zero for no limit
	HeaderTimeout, IdleTimeout    time.Duration
	DrainDelay, DrainTimeout      time.Duration
	MetricsListen                 string
	LogJSON                       bool
	LogLevel                      slog.Level

	sources map[string]Source
}

// Layer is a place that settings come from. A later one beats an earlier one.
type Layer int

// The layers.
const (
	Default Layer = iota
	File
	Environment
	Flag
)

// Source says where a value came from.
type Source struct {
	Layer Layer
	Where string // such as --budget, UNELIDE_BUDGET or "config.toml: line 3: budget"
}

// Source says where the setting with this flag name last got a value.
func (c Config) Source(name string) Source { return c.sources[name] }

// AddFlags adds the flags of the settings in groups to f, but for those named.
func AddFlags(f *pflag.FlagSet, groups Group, except ...string) {
	for _, s := range settings {
		if s.group&groups == 0 || slices.Contains(except, s.name) {
			continue
		}
		flag := f.VarPF(&flagValue{form: s.form}, s.name, "", s.usage)
		flag.DefValue = s.initial
		if s.form == onOff {
			flag.NoOptDefVal = "true"
		}
	}
	if groups&Common != 0 {
		f.Var(&flagValue{}, fileFlag, "read settings from `FILE` (default: $"+Variable(fileFlag)+", or unelide/config.toml in your config folder)")
	}
}

// Load gives the settings once f is parsed. It takes only the flags that
// AddFlags added. An error says where the bad value is.
func Load(f *pflag.FlagSet) (Config, error) {
	inFile, err := readFile(f)
	if err != nil {
		return Config{}, err
	}
	c := Config{sources: map[string]Source{}}
	for _, s := range settings {
		var initial given
		if s.initial != "" {
			initial = given{values: []string{s.initial}, Source: Source{Default, "default"}}
		}
		for _, g := range []given{initial, inFile[s.name], fromEnvironment(s.name, s.form), fromFlag(f, s.name)} {
			for _, value := range g.values {
				if err := s.set(&c, g.resolve(s.form, value)); err != nil {
					return Config{}, fmt.Errorf("%s: %w", g.Where, err)
				}
				c.sources[s.name] = g.Source
			}
		}
	}
	return c, nil
}

// given is what one layer says of one setting.
type given struct {
	Source
	values []string
	folder string // of the file
}

// Variable gives the environment variable of the setting with this flag name.
func Variable(name string) string { return "UNELIDE_" + strings.ToUpper(keyOf(name)) }

// fromEnvironment takes an empty variable for an unset one.
func fromEnvironment(name string, form form) given {
	g := given{Source: Source{Environment, Variable(name)}}
	switch value := os.Getenv(g.Where); {
	case value == "":
	case form == list:
		g.values = strings.Fields(strings.ReplaceAll(value, ",", " "))
	default:
		g.values = []string{value}
	}
	return g
}

func fromFlag(f *pflag.FlagSet, name string) given {
	g := given{Source: Source{Flag, "--" + name}}
	if flag := f.Lookup(name); flag != nil {
		if v, ours := flag.Value.(*flagValue); ours {
			g.values = v.values
		}
	}
	return g
}

// flagValue keeps what was typed for Load to check, since pflag's own error
// would repeat the value, and a URL can hold a password.
type flagValue struct {
	form   form
	values []string
}

func (v *flagValue) String() string { return strings.Join(v.values, ",") }

func (v *flagValue) Type() string {
	if v.form == onOff {
		return "bool"
	}
	return "value"
}

func (v *flagValue) Set(s string) error {
	v.values = append(v.values, s)
	return nil
}
