package config

import (
	"log/slog"
	"net/url"
	"strconv"
	"time"

	"github.com/unelide/unelide/internal/plan"
)

// Group is a set of settings that a command takes as flags.
type Group int

// The groups, which combine with |.
const (
	Common   Group = 1 << iota // every command's
	View                       // they shape a view
	Mode                       // they choose the model's tools
	Proxy                      // the transport's
	Server                     // only for a proxy that stands alone
	Retain                     // gc's
	Replay                     // eval's, beside View
	Evidence                   // the evidence command's
	Money                      // for figures in money
)

// form is what sets a setting's syntax apart.
type form int

const (
	single form = iota
	onOff       // its flag needs no value
	list        // it takes several values
	path        // in the file, it is relative to the file
)

// A setting is the flag --max-body, the variable UNELIDE_MAX_BODY and the key
// max_body, all in one.
type setting struct {
	name    string
	group   Group
	form    form
	initial string
	usage   string
	set     func(c *Config, value string) error
}

// docs/settings.md lists these, and a test holds it to that.
var settings = []setting{
	{"store", Common, path, "", "the store's `PATH`, or a postgres:// URL (default: $UNELIDE_STORE, or a file in your data folder)",
		into(parseText, func(c *Config) *string { return &c.Store })},
	{"owner", Common, single, "", "act for the owner with this `NAME` (default: the local user)",
		into(ParseName, func(c *Config) *string { return &c.Owner })},

	{"budget", View, single, strconv.Itoa(plan.DefaultBudget), "the most `TOKENS` in a request, system prompt and tools included",
		into(atLeast(1), func(c *Config) *int { return &c.Plan.Budget })},
	{"mode", View | Mode, single, string(plan.Index), "the `MODE` says what a fold holds: index, notes, summary or marker",
		into(parseMode, func(c *Config) *plan.Mode { return &c.Plan.Mode })},
	{"keep-first", View, single, strconv.Itoa(plan.Defaults(0).KeepFirst), "pin the first `N` messages after the leading directives",
		into(atLeast(0), func(c *Config) *int { return &c.Plan.KeepFirst })},
	{"max-messages", View, single, "", "also fold when the view would pass `N` messages",
		into(atLeast(0), func(c *Config) *int { return &c.Plan.MaxMessages })},
	{"spill", View, list, "", "spill results over `[TOOL=]CHARS` characters, or never with off; may be repeated (default 25000, shell=30000)",
		setSpill},
	{"preview", View, single, "", "show `CHARS` characters of a spilled result, or none with off (default 4000)",
		into(parseChars, func(c *Config) *int { return &c.Plan.Spill.Preview })},

	{"listen", Server, single, "127.0.0.1:7878", "listen on this `ADDR`, which off loopback needs --auth; port 0 picks a free one",
		into(parseAddress, func(c *Config) *string { return &c.Listen })},
	{"upstream", Proxy, single, "", "the provider's `URL`; a request's path is appended to it",
		into(parseUpstream, func(c *Config) **url.URL { return &c.Upstream })},
	{"shadow", Proxy, onOff, "false", "store and report what would be saved, but change no request",
		into(parseBool, func(c *Config) *bool { return &c.Shadow })},
	{"recall-tools", Proxy, onOff, "true", "add the recall tools to requests that lack them, and answer their calls",
		into(parseBool, func(c *Config) *bool { return &c.RecallTools })},
	{"chat-recall", Proxy, onOff, "false", "add snippets of folded turns beside a user's message that matches them",
		into(parseBool, func(c *Config) *bool { return &c.Plan.ChatRecall })},
	{"evidence", Proxy | Mode, onOff, "off", "give agents history_evidence: on for their own earlier sessions, or all-agents",
		into(parseEvidence, func(c *Config) *string { return &c.Evidence })},
	{"evidence-provider", Proxy | Mode | Evidence, single, "unelide", "take evidence from this `INDEX`: unelide, or obelisk for your own installed Obelisk CLI",
		into(either("unelide", "obelisk"), func(c *Config) *string { return &c.EvidenceProvider })},
	{"recall-scope", Proxy | Mode, single, "session", "the `SCOPE` of history_search: session, or repository for the agent's earlier sessions there too",
		into(either("session", "repository"), func(c *Config) *string { return &c.RecallScope })},
	{"summary-model", Proxy, single, "", "in summary mode, the `MODEL` that writes it (default: the request's)",
		into(parseText, func(c *Config) *string { return &c.SummaryModel })},
	{"summary-timeout", Proxy, single, "1m", "fold without a summary that takes over this `DURATION`",
		into(parseDuration, func(c *Config) *time.Duration { return &c.SummaryTimeout })},
	{"max-body", Proxy, single, "64MiB", "refuse a request body over this `SIZE`, once decompressed",
		into(parseBytes, func(c *Config) *int64 { return &c.MaxBodyBytes })},
	{"cache-size", Proxy, single, "256MB", "keep up to this `SIZE` of conversations in memory between requests",
		into(parseBytes, func(c *Config) *int64 { return &c.CacheBytes })},
	{"cache-lifetime", Proxy | Replay, single, "", "the provider's prompt cache lapses after this idle `DURATION`, and a fold is then free; off never folds early (default: from the request)",
		into(parseLifetime, func(c *Config) *time.Duration { return &c.Plan.CacheLifetime })},
	{"stall-timeout", Proxy, single, "10m", "give up on an upstream that is silent for this `DURATION`",
		into(parseDuration, func(c *Config) *time.Duration { return &c.StallTimeout })},

	{"price", Money, list, "", "a model's price as `MODEL=INPUT[/CACHED]`, in dollars for a million tokens; may be repeated",
		setPrice},

	{"auth", Server, onOff, "false", "demand an access token, and also serve /ui/",
		into(parseBool, func(c *Config) *bool { return &c.Auth })},
	{"aws-sign", Server, onOff, "false", "sign requests to Amazon Bedrock with this process's AWS credentials, unless they carry a key",
		into(parseBool, func(c *Config) *bool { return &c.AWSSign })},
	{"mcp-token", Server, single, "", "without --auth, the `TOKEN` that opens /mcp (default: a new one, printed at the start)",
		into(parseText, func(c *Config) *string { return &c.MCPToken })},
	{"tls-cert", Server, path, "", "serve HTTPS with the certificate chain in this PEM `FILE`",
		into(parseText, func(c *Config) *string { return &c.TLSCert })},
	{"tls-key", Server, path, "", "the PEM `FILE` with the certificate's private key",
		into(parseText, func(c *Config) *string { return &c.TLSKey })},
	{"max-requests", Server, single, "1024", "refuse a request while `N` are open",
		into(atLeast(1), func(c *Config) *int { return &c.MaxRequests })},
	{"max-owner-requests", Server, single, "256", "refuse a request while its owner has `N` open",
		into(atLeast(1), func(c *Config) *int { return &c.MaxOwnerRequests })},
	{"max-owner-storage", Server, single, "", "store no more for an owner whose sessions take this `SIZE` (default: no limit)",
		into(parseBytes, func(c *Config) *int64 { return &c.MaxOwnerBytes })},
	{"header-timeout", Server, single, "30s", "drop a client whose headers take over this `DURATION`",
		into(parseDuration, func(c *Config) *time.Duration { return &c.HeaderTimeout })},
	{"idle-timeout", Server, single, "2m", "drop a client that keeps us waiting for this `DURATION`",
		into(parseDuration, func(c *Config) *time.Duration { return &c.IdleTimeout })},
	{"drain-delay", Server, single, "", "when asked to stop, fail /readyz but go on serving for this `DURATION`",
		into(parseDuration, func(c *Config) *time.Duration { return &c.DrainDelay })},
	// Service managers commonly kill a process 30 seconds after asking it to stop.
	{"drain-timeout", Server, single, "25s", "when stopping, give open requests this `DURATION` to finish",
		into(parseDuration, func(c *Config) *time.Duration { return &c.DrainTimeout })},
	{"metrics-listen", Server, single, "", "serve /metrics only on this `ADDR`, where it needs no token",
		into(parseAddress, func(c *Config) *string { return &c.MetricsListen })},
	{"log-format", Server, single, "text", "write logs in this `FORMAT`: text or json",
		into(parseLogFormat, func(c *Config) *bool { return &c.LogJSON })},
	{"log-level", Server, single, "warn", "log from this `LEVEL` up: debug, info, warn or error; info adds a line for each request",
		into(parseLogLevel, func(c *Config) *slog.Level { return &c.LogLevel })},

	{"retention", Retain, single, "off", "erase the sessions that have been idle for over this `DURATION`, such as 30d",
		into(parseRetention, func(c *Config) *time.Duration { return &c.Retention })},
}

func into[T any](parse func(string) (T, error), field func(*Config) *T) func(*Config, string) error {
	return func(c *Config, value string) (err error) {
		*field(c), err = parse(value)
		return err
	}
}
