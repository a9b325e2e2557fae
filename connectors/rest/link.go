package rest

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
)

// These read RFC 8288's grammar, in which both an address and a quoted value may have commas and semicolons.
var (
	linkValue = regexp.MustCompile(`<([^>]*)>((?:"(?:[^"\\]|\\.)*"|[^",<])*)`)
	linkParam = regexp.MustCompile(`;\s*([^\s=;]+)\s*(?:=\s*("(?:[^"\\]|\\.)*"|[^;]*))?`)
)

// nextLink returns the address that a Link header gives as next, if any.
func nextLink(header http.Header) string {
	for _, link := range linkValue.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		for _, param := range linkParam.FindAllStringSubmatch(link[2], -1) {
			if strings.EqualFold(param[1], "rel") && slices.Contains(strings.Fields(strings.ToLower(strings.Trim(param[2], `"' `))), "next") {
				return link[1]
			}
		}
	}
	return ""
}
