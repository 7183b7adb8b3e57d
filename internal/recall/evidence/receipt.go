package evidence

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
)

// newReceipt lets nothing through but digests, counts and our own fixed words.
func newReceipt(key []byte, chosen selection, req Request, p Packet) Receipt {
	digest := func(what string, parts ...string) string {
		mac := hmac.New(sha256.New, key)
		for _, part := range append([]string{"receipt", chosen.Owner, what}, parts...) {
			fmt.Fprintf(mac, "%d:%s", len(part), part)
		}
		return fmt.Sprintf("%x", mac.Sum(nil)[:16])
	}
	var index []string
	for _, info := range chosen.sessions {
		index = append(index, fmt.Sprint(info.ID, " ", info.Events))
	}
	r := Receipt{
		Provider: "unelide", IndexRevision: digest("index", index...), Trigger: req.Trigger, Limits: p.Limits,
		Scope:       ReceiptScope{digest("agent", chosen.Agent), digest("repo", chosen.Repo), chosen.AllAgents, len(chosen.sessions)},
		QueryDigest: digest("query", req.Query, req.Command, req.Session),
		Provenance:  []Origin{}, EvidenceTypes: []string{},
	}
	p.Items = slices.Clone(p.Items)
	for i, item := range p.Items {
		r.Provenance = append(r.Provenance, Origin{digest("session", item.Session), digest("event", string(item.Ref)), item.Type})
		if !slices.Contains(r.EvidenceTypes, item.Type) {
			r.EvidenceTypes = append(r.EvidenceTypes, item.Type)
		}
		p.Items[i].Age = "" // the same result has the same digest tomorrow
	}
	result, _ := json.Marshal(p) // plain fields cannot fail
	r.ResultDigest = digest("result", string(result))
	return r
}
