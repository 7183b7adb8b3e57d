package postgres

import (
	"maps"
	"strings"
	"testing"
)

func TestLibpqsOwnOptionsDoNotGoToTheServer(t *testing.T) {
	const url = "postgres://u@localhost/d?search_path=s&"
	for options, name := range map[string]string{
		"keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9": "unelide",
		"keepalives=0&gssencmode=disable&sslcompression=0&ssl_min_protocol_version=TLSv1.3":           "unelide",
		"gssencmode=prefer&hostaddr=127.0.0.1&load_balance_hosts=random&fallback_application_name=b":  "b",
		"application_name=a&fallback_application_name=b":                                              "a",
	} {
		config, err := parse(url + options)
		if err != nil {
			t.Fatalf("%s: %v", options, err)
		}
		if got, want := config.ConnConfig.RuntimeParams, (map[string]string{"search_path": "s", "application_name": name}); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", options, got, want)
		}
	}
	for _, option := range []string{"gssencmode=require", "sslcrl=revoked.pem", "keepalives_idle=soon", "hostaddr=here"} {
		name, _, _ := strings.Cut(option, "=")
		if _, err := parse(url + option); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: got %v, want an error that names it", option, err)
		}
	}
}
