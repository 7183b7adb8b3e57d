package clients

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/unelide/unelide/internal/text/textutil"
)

// AWSLogin is how a client's own settings tell it to log in to AWS. The zero value leaves that to the environment.
type AWSLogin struct{ Profile, KeyID, Secret, Token string }

// A claudeCloud is a cloud that Claude Code can use in place of Anthropic's API.
type claudeCloud struct {
	name     string // as in CLAUDE_CODE_USE_NAME
	variable string // holds its base URL
	usual    string // its base URL otherwise, which has awsRegion in it on AWS
	style    BaseStyle
}

const awsRegion = "{region}"

var claudeClouds = []claudeCloud{
	{"BEDROCK", "ANTHROPIC_BEDROCK_BASE_URL", "https://bedrock-runtime." + awsRegion + ".amazonaws.com", Unversioned},
	{"MANTLE", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "https://bedrock-mantle." + awsRegion + ".api.aws/anthropic", Unversioned},
	// Each request's path names its region, and the run's proxy picks the host by that.
	{"VERTEX", "ANTHROPIC_VERTEX_BASE_URL", "https://aiplatform.googleapis.com/v1", Versioned},
}

var regionName = textutil.Pattern(`^[a-z0-9-]+$`)

// routeClaudeClouds gives ours with a base URL for each cloud that is switched on.
func routeClaudeClouds(l *Launch, ours settings) (settings, error) {
	managed := claudeManaged(l)
	var all, trusted claudeEnv
	var doubted string // a project's file that Claude Code would ask about
	for _, file := range claudeFiles(l) {
		s, _ := l.readSettings(file.path) // a fault in it is reported elsewhere
		all.files = append(all.files, s)
		if file.source == "user" || claudeTrusts(l) {
			trusted.files = append(trusted.files, s)
		} else if s.get("env") != nil {
			doubted = file.path
		}
	}
	all, trusted = claudeEnv{l, append(all.files, ours, managed)}, claudeEnv{l, append(trusted.files, ours, managed)}
	for _, cloud := range claudeClouds {
		if !all.isOn("CLAUDE_CODE_USE_" + cloud.name) {
			continue
		}
		upstream := all.upstream(cloud)
		signs := strings.Contains(cloud.usual, awsRegion) && all.get("AWS_BEARER_TOKEN_BEDROCK") == "" && !all.isOn("CLAUDE_CODE_SKIP_"+cloud.name+"_AUTH")
		switch {
		case upstream != trusted.upstream(cloud) && !l.FixedUpstream, signs && all.login() != trusted.login():
			return nil, claudeDistrusts(doubted, "an upstream or a login")
		case managed.text("env", cloud.variable) != "":
			l.bypass("its managed settings name a base URL")
		case upstream == "" && !l.FixedUpstream:
			l.bypass("CLAUDE_CODE_USE_" + cloud.name + " is set and AWS_REGION names no region")
		case signs && slices.ContainsFunc(all.files, func(s settings) bool { return s.text("awsCredentialExport") != "" }):
			l.bypass("its AWS credentials come from awsCredentialExport, which the proxy cannot sign with")
		default:
			base, err := l.Route(upstream, cloud.style)
			if err != nil {
				return nil, err
			}
			ours, l.AWS = ours.withText(base, "env", cloud.variable), trusted.login()
		}
	}
	return ours, nil
}

// claudeEnv is Claude Code's environment, once its settings files are laid over ours. Later files win.
type claudeEnv struct {
	host  Host
	files []settings
}

// fromFiles also reads a number or a boolean, as Claude Code does.
func (e claudeEnv) fromFiles(name string) (value string, set bool) {
	for _, file := range slices.Backward(e.files) {
		if raw := file.get("env", name); raw != nil {
			return gjson.ParseBytes(raw).String(), true
		}
	}
	return "", false
}

func (e claudeEnv) get(name string) string {
	if value, set := e.fromFiles(name); set {
		return value
	}
	return e.host.Getenv(name)
}

func (e claudeEnv) isOn(name string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(e.get(name))))
}

// upstream gives "" if it needs a region and has none.
func (e claudeEnv) upstream(cloud claudeCloud) string {
	region := cmp.Or(e.get("AWS_REGION"), e.get("AWS_DEFAULT_REGION"))
	if strings.Contains(cloud.usual, awsRegion) && !regionName().MatchString(region) {
		return e.get(cloud.variable)
	}
	return cmp.Or(e.get(cloud.variable), strings.Replace(cloud.usual, awsRegion, region, 1))
}

func (e claudeEnv) login() (login AWSLogin) {
	login.Profile, _ = e.fromFiles("AWS_PROFILE")
	login.KeyID, _ = e.fromFiles("AWS_ACCESS_KEY_ID")
	if login.KeyID != "" {
		login.Secret, login.Token = e.get("AWS_SECRET_ACCESS_KEY"), e.get("AWS_SESSION_TOKEN")
	}
	return login
}
