package config

import (
	"errors"
	"strconv"
	"strings"

	"github.com/unelide/unelide/internal/engine/cost"
)

func setPrice(c *Config, s string) error {
	const mostDollars = 1e6
	model, dollars, _ := strings.Cut(s, "=")
	input, cached, hasCached := strings.Cut(dollars, "/")
	var price cost.Price
	var inputErr, cachedErr error
	price.Input, inputErr = strconv.ParseFloat(input, 64)
	price.Cached = price.Input * cost.DefaultPrices.CacheRead
	if hasCached {
		price.Cached, cachedErr = strconv.ParseFloat(cached, 64)
	}
	sound := 0 <= price.Cached && price.Cached <= price.Input && price.Input < mostDollars
	if model == "" || inputErr != nil || cachedErr != nil || !sound {
		return errors.New("want MODEL=INPUT or MODEL=INPUT/CACHED, such as my-model=3/0.3")
	}
	if c.Prices == nil {
		c.Prices = map[string]cost.Price{}
	}
	c.Prices[model] = price
	return nil
}
