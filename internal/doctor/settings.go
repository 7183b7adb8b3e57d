package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/unelide/unelide/internal/config"
	"github.com/unelide/unelide/internal/plan"
)

// Setting is one setting in force.
type Setting struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source string `json:"source"` // "default", a flag, a variable or a place in the file
}

const defaultSource = "default"

func settings(c config.Config) []Setting {
	upstream, messages := "none", "none"
	if c.Upstream != nil {
		upstream = origin(c.Upstream.String())
	}
	if c.Plan.MaxMessages > 0 {
		messages = strconv.Itoa(c.Plan.MaxMessages)
	}
	var all []Setting
	add := func(name string, value any) {
		all = append(all, Setting{name, fmt.Sprint(value), cmp.Or(c.Source(name).Where, defaultSource)})
	}
	add("store", showLocation(cmp.Or(c.Store, defaultStore())))
	add("budget", c.Plan.Budget)
	add("mode", c.Plan.Mode)
	add("keep-first", c.Plan.KeepFirst)
	add("max-messages", messages)
	add("spill", showSpill(c.Plan.Spill))
	add("preview", showLimit(cmp.Or(c.Plan.Spill.Preview, plan.DefaultPreviewChars)))
	add("listen", c.Listen)
	add("upstream", upstream)
	add("shadow", c.Shadow)
	add("recall-tools", c.RecallTools)
	add("chat-recall", c.Plan.ChatRecall)
	add("evidence", c.Evidence)
	add("summary-model", cmp.Or(label(c.SummaryModel), "same"))
	add("summary-timeout", c.SummaryTimeout)
	add("max-body", showBytes(c.MaxBodyBytes))
	add("stall-timeout", c.StallTimeout)
	return all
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
