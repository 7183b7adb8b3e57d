package redact

import "strings"

// A keyFormat is a provider's key: a prefix, then at least min bytes of body.
type keyFormat struct {
	prefix string
	body   *class
	min    int
	kind   string
}

var (
	awsID   = classOf(uppers + digits)
	urlPath = classOf(alnums + "/-_")
	base32  = classOf(uppers + "234567")
)

// keyFormats lists a longer prefix before a shorter one that it starts with.
var keyFormats = []keyFormat{
	{"sk-ant-", urlSafe, 16, "anthropic-key"},
	{"sk-or-v1-", alnum, 20, "openrouter-key"},
	{"sk-proj-", urlSafe, 16, "openai-key"},
	{"sk-svcacct-", urlSafe, 16, "openai-key"},
	{"sk-admin-", urlSafe, 16, "openai-key"},
	{"sk-", urlSafe, 20, "api-key"},
	{"AIza", urlSafe, 30, "google-key"},
	{"GOCSPX-", urlSafe, 20, "google-key"},
	{"ya29.", dotted, 20, "google-token"},
	{"AKIA", awsID, 16, "aws-key"},
	{"ASIA", awsID, 16, "aws-key"},
	{"ABSK", base64Std, 100, "aws-key"},
	{"ghp_", alnum, 20, "github-token"},
	{"gho_", alnum, 20, "github-token"},
	{"ghu_", alnum, 20, "github-token"},
	{"ghs_", alnum, 20, "github-token"},
	{"ghr_", alnum, 20, "github-token"},
	{"github_pat_", urlSafe, 30, "github-token"},
	{"glpat-", dotted, 20, "gitlab-token"},
	{"glptt-", dotted, 20, "gitlab-token"},
	{"gldt-", dotted, 20, "gitlab-token"},
	{"glrt-", dotted, 20, "gitlab-token"},
	{"xoxa-", urlSafe, 16, "slack-token"},
	{"xoxb-", urlSafe, 16, "slack-token"},
	{"xoxc-", urlSafe, 16, "slack-token"},
	{"xoxe-", urlSafe, 16, "slack-token"},
	{"xoxp-", urlSafe, 16, "slack-token"},
	{"xoxr-", urlSafe, 16, "slack-token"},
	{"xoxs-", urlSafe, 16, "slack-token"},
	{"xapp-", urlSafe, 16, "slack-token"},
	{"hooks.slack.com/services/", urlPath, 30, "slack-webhook"},
	{"discord.com/api/webhooks/", urlPath, 60, "discord-webhook"},
	{"sk_live_", alnum, 16, "stripe-key"},
	{"sk_test_", alnum, 16, "stripe-key"},
	{"rk_live_", alnum, 16, "stripe-key"},
	{"rk_test_", alnum, 16, "stripe-key"},
	{"whsec_", base64Std, 24, "webhook-secret"},
	{"npm_", alnum, 30, "npm-token"},
	{"pypi-AgE", urlSafe, 40, "pypi-token"},
	{"rubygems_", alnum, 40, "rubygems-token"},
	{"dckr_pat_", urlSafe, 20, "docker-token"},
	{"hf_", alnum, 30, "huggingface-token"},
	{"gsk_", alnum, 40, "groq-key"},
	{"xai-", alnum, 40, "xai-key"},
	{"pplx-", alnum, 40, "perplexity-key"},
	{"r8_", alnum, 32, "replicate-token"},
	{"nvapi-", urlSafe, 40, "nvidia-key"},
	{"tvly-", urlSafe, 28, "tavily-key"},
	{"lsv2_", urlSafe, 32, "langsmith-key"},
	{"lin_api_", alnum, 32, "linear-key"},
	{"ntn_", alnum, 40, "notion-token"},
	{"ATATT3", classOf(alnums + "-_="), 40, "atlassian-token"},
	{"SG.", dotted, 60, "sendgrid-key"},
	{"shpat_", alnum, 32, "shopify-token"},
	{"dop_v1_", alnum, 40, "digitalocean-token"},
	{"sbp_", alnum, 40, "supabase-key"},
	{"sb_secret_", urlSafe, 20, "supabase-key"},
	{"hvs.", urlSafe, 24, "vault-token"},
	{"glsa_", urlSafe, 32, "grafana-token"},
	{"tskey-", urlSafe, 24, "tailscale-key"},
	{"sk_prod_", alnum, 16, "stripe-key"},
	{"rk_prod_", alnum, 16, "stripe-key"},
	{"ABIA", awsID, 16, "aws-key"},
	{"bedrock-api-key-", base64Std, 28, "aws-key"},
	{"glcbt-", dotted, 20, "gitlab-token"},
	{"glffct-", dotted, 20, "gitlab-token"},
	{"glft-", dotted, 20, "gitlab-token"},
	{"glimt-", dotted, 20, "gitlab-token"},
	{"glagent-", dotted, 20, "gitlab-token"},
	{"gloas-", dotted, 20, "gitlab-token"},
	{"glsoat-", dotted, 20, "gitlab-token"},
	{"GR1348941", dotted, 20, "gitlab-token"},
	{"xoxo-", urlSafe, 16, "slack-token"},
	{"xoxe.", dotted, 40, "slack-token"},
	{"hooks.slack.com/workflows/", urlPath, 30, "slack-webhook"},
	{"hooks.slack.com/triggers/", urlPath, 30, "slack-webhook"},
	{"webhook.office.com/webhookb2/", classOf(alnums + "/-@"), 60, "teams-webhook"},
	{"shpca_", alnum, 32, "shopify-token"},
	{"shppa_", alnum, 32, "shopify-token"},
	{"shpss_", alnum, 32, "shopify-token"},
	{"doo_v1_", alnum, 40, "digitalocean-token"},
	{"dor_v1_", alnum, 40, "digitalocean-token"},
	{"hvb.", urlSafe, 24, "vault-token"},
	{"glc_", base64Std, 32, "grafana-token"},
	{"eyJrIjoi", base64Std, 60, "grafana-token"},
	{"ops_eyJ", base64Any, 100, "1password-token"},
	{"p8e-", alnum, 32, "adobe-secret"},
	{"LTAI", alnum, 20, "alibaba-key"},
	{"AKCp", alnum, 60, "artifactory-key"},
	{"cmVmdGtu", alnum, 50, "artifactory-key"},
	{"CLOJARS_", alnum, 60, "clojars-token"},
	{"dapi", hexadecimal, 32, "databricks-token"},
	{"dp.pt.", alnum, 40, "doppler-token"},
	{"dp.st.", dotted, 40, "doppler-token"},
	{"duffel_live_", base64Any, 40, "duffel-token"},
	{"duffel_test_", base64Any, 40, "duffel-token"},
	{"dt0c01.", dotted, 80, "dynatrace-token"},
	{"EZAK", alnum, 54, "easypost-key"},
	{"EZTK", alnum, 54, "easypost-key"},
	{"EAAM", alnum, 100, "facebook-token"},
	{"EAAC", alnum, 100, "facebook-token"},
	{"FLWSECK", urlSafe, 18, "flutterwave-key"},
	{"fo1_", urlSafe, 43, "fly-token"},
	{"fm1a_", base64Std, 100, "fly-token"},
	{"fm1r_", base64Std, 100, "fly-token"},
	{"fm2_", base64Std, 100, "fly-token"},
	{"fio-u-", base64Any, 64, "frameio-token"},
	{"HRKU-", urlSafe, 36, "heroku-key"},
	{"api_org_", alnum, 34, "huggingface-token"},
	{"ico-", alnum, 32, "infracost-key"},
	{"s-s4t2", urlSafe, 64, "intra42-secret"},
	{"NRAK-", alnum, 27, "newrelic-key"},
	{"NRII-", urlSafe, 32, "newrelic-key"},
	{"sha256~", urlSafe, 43, "openshift-token"},
	{"pscale_", dotted, 35, "planetscale-token"},
	{"PMAK-", urlSafe, 50, "postman-key"},
	{"pnu_", alnum, 36, "prefect-key"},
	{"pul-", hexadecimal, 40, "pulumi-token"},
	{"rdme_", alnum, 70, "readme-key"},
	{"tk-us-", urlSafe, 48, "scalingo-token"},
	{"xkeysib-", urlSafe, 64, "brevo-key"},
	{"sntrys_", base64Any, 60, "sentry-token"},
	{"sntryu_", alnum, 64, "sentry-token"},
	{"sm_aat_", alnum, 16, "settlemint-token"},
	{"sm_pat_", alnum, 16, "settlemint-token"},
	{"sm_sat_", alnum, 16, "settlemint-token"},
	{"shippo_live_", alnum, 40, "shippo-token"},
	{"shippo_test_", alnum, 40, "shippo-token"},
	{"sgp_", urlSafe, 40, "sourcegraph-token"},
	{"sq0atp-", urlSafe, 22, "square-token"},
	{"sq0csp-", urlSafe, 40, "square-token"},
	{"tfp_", dotted, 59, "typeform-token"},
	{"atlasv1.", base64Any, 60, "terraform-token"},
	{"v1.0-", urlSafe, 120, "cloudflare-key"},
	{"ZXlKaGJHY2lPaU", base64Any, 40, kindJWT}, // in base64 once more
	{"ZXlKMGVYQWlPaU", base64Any, 40, kindJWT},
	{"AGE-SECRET-KEY-1", alnum, 50, "age-key"},
	{"unelide_", base32, 26, "unelide-token"},
}

func (f keyFormat) match(s string, at int) span {
	// A prefix this long does not turn up in base64 by chance.
	const unmistakable = 7
	if !strings.HasPrefix(s[at:], f.prefix) || len(f.prefix) < unmistakable && !startsWord(s, at) {
		return span{}
	}
	from := at + len(f.prefix)
	body := s[from:f.body.skip(clip(s, from), from)]
	switch {
	case len(body) < f.min, strings.Trim(body, "xX0*-_.") == "":
		return span{}
	case f.body == awsID && (len(body) > f.min || lower.has(s, from+f.min)):
		return span{} // an AWS key id has an exact length
	case isPhrase(body):
		return span{}
	}
	return span{at, len(strings.TrimRight(s[:f.body.skip(s, from)], ".")), f.kind}
}

// isPhrase reports whether s is short words joined by dashes, underscores or
// dots, as in sk-learn-compatible-estimator or sk-ant-api03-your-key-here.
func isPhrase(s string) bool {
	for i := 0; i < len(s); i++ {
		end := alnum.skip(s, i)
		word := s[i:end]
		if len(word) >= 16 || len(word) >= 8 && (digit.count(word) > 1 || isRandom(word)) {
			return false
		}
		i = end
	}
	return true
}

// jwt matches a signed or encrypted web token, unless it serves as a cursor.
func jwt(s string, at int) span {
	if !strings.HasPrefix(s[at:], "eyJ") || !startsWord(s, at) {
		return span{}
	}
	if at > 0 && s[at-1] == '.' && at-urlSafe.skipBack(s, at-1) > 12 {
		return span{} // the payload of a token that was passed over
	}
	// A header can be longer than the window. Stopping at the next place where
	// this rule starts keeps the scan linear instead.
	dot := at + 3
	for urlSafe.has(s, dot) && (s[dot] != 'e' || !strings.HasPrefix(s[dot:], "eyJ") || !startsWord(s, dot)) {
		dot++
	}
	if dot-at < 12 || dot == len(s) || s[dot] != '.' || dotted.skip(clip(s, dot), dot)-dot < 12 || followsCursorName(s, dotted.skipBack(s, at)) {
		return span{}
	}
	return span{at, len(strings.TrimRight(s[:dotted.skip(s, dot)], ".")), kindJWT}
}

// kindOf names a value by its shape if it has a known one.
func kindOf(value, otherwise string) string {
	for _, f := range keyFormats {
		if sp := f.match(value, 0); sp.kind != "" {
			return sp.kind
		}
	}
	if sp := jwt(value, 0); sp.kind != "" {
		return sp.kind
	}
	return otherwise
}
