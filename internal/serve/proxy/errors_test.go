package proxy_test

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/serve/proxy"
	fake "github.com/unelide/unelide/internal/testing/fakeprovider"
)

// AWS's SDKs read only a message at the top, and the others one inside an error.
func TestOurOwnErrorsSayWhyToEverySDK(t *testing.T) {
	r := newRig(t, "converse", false, func(c *proxy.Config, _ *fake.Config) { c.MaxBodyBytes = 100 })
	r.back.Close()
	for want, body := range map[string]string{"--max-body": strings.Repeat(" ", 101), "no answer from": "{}"} {
		got := r.agent("s").send("/model/m/converse", body).raw
		for _, path := range []string{"message", "error.message"} {
			r.wantIn(path, gjson.Get(got, path).Str, want)
		}
	}
}
