package rest

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// The types of paging.
const (
	ByLink   = "link"
	ByCursor = "cursor"
	ByOffset = "offset"
	ByPage   = "page"
	NoPaging = "none"
)

// Paging says how to get from one page to the next.
type Paging struct {
	Type      string `key:"type" choices:"link,cursor,offset,page,none" doc:"by default cursor if there is a param, and else link"`
	Next      string `key:"next" aliases:"path,next_path,cursor,cursor_path" doc:"the dotted path to the next page's address or cursor; by default the Link header, or one of the usual names"`
	Param     string `key:"param" aliases:"cursor_param,offset_param,page_param" doc:"the parameter that takes the cursor, offset or page number; by default named as the type is"`
	Size      int    `key:"size" aliases:"limit,page_size" doc:"how many rows to ask for in a page; 100 if there is a size_param, and else the service decides"`
	SizeParam string `key:"size_param" aliases:"limit_param" doc:"the parameter that takes the size; per_page for the type page, and else limit"`
	Start     string `key:"start" doc:"the first offset (0), page number (1) or cursor (none)"`
	More      string `key:"more" aliases:"has_more" doc:"the dotted path to a value that is false on the last page"`
	Total     string `key:"total" doc:"the dotted path to the number of rows in all pages, which spares asking for an empty one"`
}

func (p *Paging) Check() error {
	kind := p.withDefaults().Type
	counted := kind == ByOffset || kind == ByPage
	switch start, err := strconv.Atoi(cmp.Or(p.Start, "0")); {
	case counted && (err != nil || start < 0):
		return fmt.Errorf("start: paging by %s starts at a whole number", kind)
	case counted && p.Next != "":
		return fmt.Errorf(`paging by %s has no use for "next"; "more" tells whether there are further pages`, kind)
	case kind == ByLink && p.Param+p.Start != "":
		return errors.New(`paging by link has no use for "param" or "start"; write type: cursor`)
	}
	return nil
}

func (p *Paging) withDefaults() (out Paging) {
	if p != nil {
		out = *p
	}
	if out.Type == "" && out.Param != "" {
		out.Type = ByCursor
	}
	if out.Type = cmp.Or(out.Type, ByLink); out.SizeParam != "" {
		out.Size = cmp.Or(out.Size, 100)
	}
	switch out.Type {
	case ByOffset:
		out.Param, out.Start = cmp.Or(out.Param, "offset"), cmp.Or(out.Start, "0")
	case ByPage:
		out.Param, out.Start, out.SizeParam = cmp.Or(out.Param, "page"), cmp.Or(out.Start, "1"), cmp.Or(out.SizeParam, "per_page")
	case ByCursor:
		if out.Next != "" || out.Start != "" {
			out.Param = cmp.Or(out.Param, paramFor(out.Next))
		}
	}
	out.SizeParam = cmp.Or(out.SizeParam, "limit")
	return out
}

// usualNext has the places in which services put a cursor or a link.
var usualNext = []string{
	"next_cursor", "nextCursor", "next_page_token", "nextPageToken", "next_token", "nextToken", "next", "next_url", "next_page", "next_page_url",
	"nextLink", "@odata.nextLink", "links.next", "links.next.href", "_links.next.href", "meta.next_cursor", "meta.next", "pagination.next_cursor",
	"pagination.next", "paging.next", "paging.next.after", "response_metadata.next_cursor", "cursor",
}

func paramFor(next string) string {
	return cmp.Or(map[string]string{
		"next_page_token": "page_token", "nextPageToken": "pageToken", "next_token": "next_token", "nextToken": "nextToken",
		"next_page": "page", "paging.next.after": "after",
	}[next], "cursor")
}

// cursorAt takes a number's digits as they are written.
func cursorAt(page Page, path string) value {
	found := page.At(path)
	if found.Type == gjson.Number {
		return value{found.Raw, true}
	}
	return value{text: found.Str}
}

// findNext returns the first of the usual places that has something, and that only if wanted.
func findNext(page Page, wanted func(string) bool) string {
	if page.Body.IsObject() {
		for _, path := range usualNext {
			if text := cursorAt(page, path).text; text != "" && wanted(text) {
				return path
			}
		}
	}
	return ""
}

func anything(string) bool { return true }

func isAbsolute(text string) bool {
	return strings.HasPrefix(text, "http://") || strings.HasPrefix(text, "https://")
}

func isLink(text string) bool { return isAbsolute(text) || strings.ContainsAny(text[:1], "/?") }
