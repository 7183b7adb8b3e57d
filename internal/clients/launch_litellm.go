package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// litellmProvider says how LiteLLM, which Aider and OpenHands call models with,
// finds the base URL for a model whose name has that prefix.
type litellmProvider struct {
	prefix             string
	variable, fallback string // the fallback is read if the variable is not set
	upstream           string // if neither is
	style              BaseStyle
}

var litellmProviders = []litellmProvider{
	{"openai", "OPENAI_BASE_URL", "OPENAI_API_BASE", openaiURL, Versioned},
	{"anthropic", "ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL", anthropicURL, Unversioned},
	{"gemini", "GEMINI_API_BASE", "", "https://generativelanguage.googleapis.com/v1beta", Versioned},
	{"openrouter", "OPENROUTER_API_BASE", "", "https://openrouter.ai/api/v1", Versioned},
	{"deepseek", "DEEPSEEK_API_BASE", "", "https://api.deepseek.com/beta", Versioned},
	{"xai", "XAI_API_BASE", "", "https://api.x.ai/v1", Versioned},
	{"groq", "GROQ_API_BASE", "", "https://api.groq.com/openai/v1", Versioned},
	{"lm_studio", "LM_STUDIO_API_BASE", "", "", Versioned},
	{"hosted_vllm", "HOSTED_VLLM_API_BASE", "", "", Versioned},
	{"litellm_proxy", "LITELLM_PROXY_API_BASE", "", "", Versioned},
}

// routeLiteLLM gives the NAME=URL settings that point each provider at the proxy.
// It notes a bypass if the model, which may be "", belongs to none of them.
func (l *Launch) routeLiteLLM(model string, getenv func(name string) string) (variables []string, err error) {
	if prefix, _, ok := strings.Cut(model, "/"); ok && !slices.ContainsFunc(litellmProviders, func(p litellmProvider) bool { return p.prefix == prefix }) {
		l.bypassModels(prefix)
	}
	for _, p := range litellmProviders {
		upstream := cmp.Or(getenv(p.variable), getenv(p.fallback), p.upstream)
		if upstream == "" {
			continue
		}
		base, err := l.Route(upstream, p.style)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.variable, err)
		}
		variables = append(variables, p.variable+"="+base)
	}
	return variables, nil
}
