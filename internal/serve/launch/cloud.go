package launch

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/unelide/unelide/internal/serve/awssign"
	"github.com/unelide/unelide/internal/text/textutil"
)

// regional sends a request to the host that its client would have chosen. A cloud
// has a host for each region and service, but a client takes only one base URL.
type regional struct{ http.RoundTripper }

func (t regional) RoundTrip(req *http.Request) (*http.Response, error) {
	if host := cloudHost(req); host != req.URL.Host {
		req = req.Clone(req.Context())
		req.URL.Host = host
	}
	return t.RoundTripper.RoundTrip(req)
}

var (
	bedrockRuntime = textutil.Pattern(`^bedrock-runtime\.([a-z0-9-]+)\.amazonaws\.com$`)
	vertexLocation = textutil.Pattern(`/locations/([a-z0-9-]+)/publishers/anthropic/`)
)

func cloudHost(req *http.Request) string {
	host, path := req.URL.Host, req.URL.Path
	if m := bedrockRuntime().FindStringSubmatch(host); m != nil {
		service := "bedrock-runtime"
		if req.Method == http.MethodGet && strings.HasPrefix(path, "/inference-profiles") {
			service = "bedrock"
		}
		signedFor, _ := awssign.Scope(req.Header)
		return service + "." + cmp.Or(signedFor, m[1]) + ".amazonaws.com"
	}
	switch m := vertexLocation().FindStringSubmatch(path); {
	case host != "aiplatform.googleapis.com" || m == nil || m[1] == "global":
		return host
	case m[1] == "us" || m[1] == "eu":
		return "aiplatform." + m[1] + ".rep.googleapis.com"
	default:
		return m[1] + "-" + host
	}
}
