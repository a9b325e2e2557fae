package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// jsonParser turns JSON into the nodes that YAML gives, so that one reader serves both.
type jsonParser struct {
	tokens *json.Decoder
	data   []byte
	offset int64
	line   int // stays 0 when lines are not counted
}

func parseJSON(data []byte, countLines bool) (*yaml.Node, *Error) {
	p := jsonParser{tokens: json.NewDecoder(bytes.NewReader(data)), data: data}
	p.tokens.UseNumber()
	if countLines {
		p.line = 1
	}
	return p.value(1)
}

func (p *jsonParser) value(depth int) (*yaml.Node, *Error) {
	if depth > maxDepth {
		return nil, tooDeep(p.line)
	}
	token, fault := p.next()
	if fault != nil {
		return nil, fault
	}
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line}
	switch token := token.(type) {
	case nil:
		n.Tag, n.Value = nullTag, "null"
	case string:
		n.Tag, n.Value = "!!str", token
	case json.Delim:
		n.Kind = yaml.SequenceNode
		if token == '{' {
			n.Kind = yaml.MappingNode
		}
		for p.tokens.More() {
			child, fault := p.value(depth + 1)
			if fault != nil {
				return nil, fault
			}
			n.Content = append(n.Content, child)
		}
		_, fault = p.next()
	default:
		n.Value = fmt.Sprint(token)
	}
	return n, fault
}

func (p *jsonParser) next() (json.Token, *Error) {
	token, err := p.tokens.Token()
	if err != nil {
		return nil, Errorf(p.line, "invalid JSON: %v", err)
	}
	if p.line > 0 {
		end := p.tokens.InputOffset()
		p.line += bytes.Count(p.data[p.offset:end], []byte("\n"))
		p.offset = end
	}
	return token, nil
}

// jsonSyntaxError says why data is not JSON, or returns nil.
func jsonSyntaxError(data []byte) *Error {
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage)))
	if !ok {
		return nil
	}
	before := data[:max(0, syntax.Offset-1)]
	return Errorf(1+bytes.Count(before, []byte("\n")), "invalid JSON: %v", syntax)
}
