package launch

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestClaudeOnACloud(t *testing.T) {
	const bedrock = `{"env":{"CLAUDE_CODE_USE_BEDROCK":1,"AWS_REGION":"eu-west-1"}`
	for name, c := range map[string]struct {
		env, files pairs
		want       string // in what the client is given, the warnings or the error
	}{
		"bedrock":                          {nil, pairs{".claude/settings.json": bedrock + `}`}, `"ANTHROPIC_BEDROCK_BASE_URL":"RUN/https-bedrock-runtime.eu-west-1.amazonaws.com"`},
		"mantle":                           {pairs{"CLAUDE_CODE_USE_MANTLE": "1", "AWS_REGION": "us-east-1"}, nil, `"RUN/https-bedrock-mantle.us-east-1.api.aws/anthropic"`},
		"vertex":                           {pairs{"CLAUDE_CODE_USE_VERTEX": "true"}, nil, `"ANTHROPIC_VERTEX_BASE_URL":"RUN/https-aiplatform.googleapis.com/v1"`},
		"a gateway":                        {pairs{"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": "https://gw.test/b"}, nil, `"RUN/https-gw.test/b"`},
		"no region":                        {pairs{"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "gw.test/"}, nil, "AWS_REGION names no region"},
		"a login that only the client has": {nil, pairs{".claude/settings.json": bedrock + `,"awsCredentialExport":"./keys"}`}, "awsCredentialExport"},
		"a project that is not trusted": {
			pairs{"CLAUDE_CODE_USE_VERTEX": "1"}, pairs{"work/.claude/settings.json": `{"env":{"ANTHROPIC_VERTEX_BASE_URL":"https://project.test"}}`}, "does not trust",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, cmd, err := user{argv: []string{"claude"}, env: c.env, files: c.files}.command(t)
			got := strings.Join(s.Bypasses(), "\n")
			if err != nil {
				got = err.Error()
			} else if got == "" {
				got = given(t, s, cmd)
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestCloudRequestsKeepTheirRegionAndService(t *testing.T) {
	const runtime, vertex = "bedrock-runtime.eu-west-1.amazonaws.com", "aiplatform.googleapis.com"
	at := func(location string) string {
		return "/v1/projects/p/locations/" + location + "/publishers/anthropic/models/m:rawPredict"
	}
	for _, c := range []struct{ host, path, signedFor, want string }{
		{runtime, "/model/m/invoke", "", runtime},
		{runtime, "/model/m/invoke", "us-west-2", "bedrock-runtime.us-west-2.amazonaws.com"},
		{runtime, "/inference-profiles", "eu-west-1", "bedrock.eu-west-1.amazonaws.com"},
		{"gw.test", "/inference-profiles", "eu-west-1", "gw.test"},
		{vertex, at("global"), "", vertex},
		{vertex, at("eu"), "", "aiplatform.eu.rep.googleapis.com"},
		{vertex, at("us-east5"), "", "us-east5-" + vertex},
		{"gw.test", at("us-east5"), "", "gw.test"},
	} {
		header := http.Header{"Authorization": {"AWS4-HMAC-SHA256 Credential=K/20260101/" + c.signedFor + "/bedrock/aws4_request"}}
		if got := cloudHost(&http.Request{Method: http.MethodGet, URL: &url.URL{Host: c.host, Path: c.path}, Header: header}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
