package main

import (
	"fmt"
	"strings"
)

// splitPair splits a flag's value at its last separator, since the name before it may hold any character.
func splitPair(flag, shape, separator, value string) (name, rest string, err error) {
	i := strings.LastIndex(value, separator)
	if i < 1 || i == len(value)-len(separator) {
		return "", "", fmt.Errorf("%s takes %s, not %q", flag, shape, value)
	}
	return value[:i], value[i+len(separator):], nil
}

// parsePairs reads the values of a repeatable flag that takes name=value.
func parsePairs(flag, shape string, values []string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, value := range values {
		name, rest, err := splitPair(flag, shape, "=", value)
		if err != nil {
			return nil, err
		}
		if _, repeated := pairs[name]; repeated {
			return nil, fmt.Errorf("%s names %q twice", flag, name)
		}
		pairs[name] = rest
	}
	return pairs, nil
}
