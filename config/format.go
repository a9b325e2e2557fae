package config

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// FormatYAML rewrites definitions from JSON as YAML that Parse reads the same.
// It does not check them, so a client can print settings that only its server knows.
func FormatYAML(data []byte) ([]byte, error) {
	root, fault := parseJSON(data, false)
	if fault != nil {
		return nil, fault
	}
	setStyles(root)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, fmt.Errorf("write YAML: %w", err)
	}
	if err := encoder.Close(); err != nil {
		return nil, fmt.Errorf("write YAML: %w", err)
	}
	return out.Bytes(), nil
}

// setStyles puts lists of names on one line, and quotes the text that would not read back the same.
func setStyles(n *yaml.Node) {
	if n.Value == "<<" || strings.ContainsFunc(n.Value, func(c rune) bool { return !unicode.IsPrint(c) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	oneLine := n.Kind == yaml.SequenceNode
	for _, child := range n.Content {
		setStyles(child)
		oneLine = oneLine && child.Kind == yaml.ScalarNode && !isOpen(child)
	}
	if oneLine {
		n.Style = yaml.FlowStyle
	}
}
