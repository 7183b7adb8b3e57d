package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/plan"
	"github.com/unelide/unelide/internal/text/redact"
)

// Setting is one setting in force.
type Setting struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source string `json:"source"` // "default", a flag, a variable or a place in the file
}

const defaultSource = "default"

// settings lists all that the config package defines, in its order.
func settings(c config.Config, store string) []Setting {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	config.AddFlags(flags, ^config.Group(0))
	known := values(c, store)
	var all []Setting
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Name == "config" { // it names the file, and is no setting
			return
		}
		source, value := c.Source(f.Name), known[f.Name]
		switch {
		case value != "":
		case source.Layer == config.Default:
			value = cmp.Or(f.DefValue, "none")
		default:
			value = "(set)"
		}
		all = append(all, Setting{f.Name, value, cmp.Or(source.Where, defaultSource)})
	})
	return all
}

// values gives the values that are known to be safe in a bug report. Any other
// setting shows its default, or only that it was set.
func values(c config.Config, store string) map[string]string {
	upstream := ""
	if c.Upstream != nil {
		upstream = origin(c.Upstream.String())
	}
	number, flag := strconv.Itoa, strconv.FormatBool
	return map[string]string{
		"store": store, "owner": label(c.Owner),
		"budget": number(c.Plan.Budget), "mode": string(c.Plan.Mode), "keep-first": number(c.Plan.KeepFirst),
		"max-messages": only(c.Plan.MaxMessages > 0, number(c.Plan.MaxMessages)),
		"spill":        showSpill(c.Plan.Spill), "preview": showLimit(cmp.Or(c.Plan.Spill.Preview, plan.DefaultPreviewChars)),
		"listen": c.Listen, "upstream": upstream, "shadow": flag(c.Shadow), "recall-tools": flag(c.RecallTools),
		"chat-recall": flag(c.Plan.ChatRecall), "evidence": c.Evidence,
		"evidence-provider": c.EvidenceProvider, "recall-scope": c.RecallScope,
		"summary-model": cmp.Or(label(c.SummaryModel), "same"), "summary-timeout": c.SummaryTimeout.String(),
		"max-body": showBytes(c.MaxBodyBytes), "cache-size": showBytes(c.CacheBytes), "stall-timeout": c.StallTimeout.String(),
		"auth": flag(c.Auth), "tls-cert": redact.Text(c.TLSCert), "metrics-listen": c.MetricsListen,
		"max-requests": number(c.MaxRequests), "max-owner-requests": number(c.MaxOwnerRequests),
		"max-owner-storage": only(c.MaxOwnerBytes > 0, showBytes(c.MaxOwnerBytes)),
		"header-timeout":    c.HeaderTimeout.String(), "idle-timeout": c.IdleTimeout.String(),
		"drain-delay": c.DrainDelay.String(), "drain-timeout": c.DrainTimeout.String(),
		"log-format": only(c.LogJSON, "json") + only(!c.LogJSON, "text"), "log-level": strings.ToLower(c.LogLevel.String()),
		"retention": only(c.Retention > 0, c.Retention.String()) + only(c.Retention == 0, "off"),
	}
}

// showSpill writes the limits as the setting takes them.
func showSpill(s plan.Spill) string {
	global := s.Limit("", 1)
	text := showLimit(global)
	for _, tool := range slices.Compact(slices.Sorted(slices.Values(append(slices.Collect(maps.Keys(s.Tools)), "shell")))) {
		if limit := s.Limit(tool, 1); limit != global {
			text += "," + tool + "=" + showLimit(limit)
		}
	}
	return text
}

func showLimit(chars int) string {
	if chars == plan.Off {
		return "off"
	}
	return strconv.Itoa(chars)
}

func showBytes(n int64) string {
	size, units := float64(n), []string{"B", "KiB", "MiB", "GiB"}
	for ; size >= 1024 && len(units) > 1; units = units[1:] {
		size /= 1024
	}
	return strconv.FormatFloat(float64(int(size*10+0.5))/10, 'f', -1, 64) + " " + units[0]
}
