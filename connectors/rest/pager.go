package rest

import (
	"errors"
	"fmt"
	"strconv"
)

// pager works out, from each page, where the next one is.
type pager struct {
	Paging
	// chosen says that the source has a setting for paging.
	chosen      bool
	pages, rows int
	// The next page is at the link if there is one, and else at the position.
	link     string
	position value
	count    func(what string, n int)
}

// advance reports whether there is another page. That a page is short says nothing.
func (p *pager) advance(page Page, rows int) (more bool, err error) {
	p.pages, p.rows = p.pages+1, p.rows+rows
	promised := false
	if p.More != "" && page.At(p.More).Exists() {
		if promised = truthy(page.At(p.More)); !promised {
			return false, nil
		}
	}
	switch p.Type {
	case NoPaging:
		return false, nil
	case ByOffset, ByPage:
		return p.countOn(page, rows, promised)
	}
	if more = p.lead(page); more {
		return true, nil
	}
	if promised {
		return false, fmt.Errorf(`paging: %q says that there is more, but the page gives no %s to it; check "next"`, p.More, p.Type)
	}
	return false, p.overlooked(page)
}

func (p *pager) countOn(page Page, rows int, promised bool) (bool, error) {
	if p.Total != "" && !promised {
		if total, err := strconv.Atoi(cursorAt(page, p.Total).text); err == nil && p.rows >= total {
			return false, nil
		}
	}
	step := rows
	if p.Type == ByPage {
		step = 1
	}
	if promised && step == 0 {
		return false, errors.New("paging: a page is empty and says that there is more, so the offset cannot move on")
	}
	at, _ := strconv.Atoi(p.position.text)
	p.position = value{strconv.Itoa(at + step), true}
	return rows > 0 || promised, nil
}

// lead takes the link or cursor that a page gives.
func (p *pager) lead(page Page) bool {
	p.link, p.position = "", value{}
	if p.Type == ByCursor {
		if p.Next == "" {
			p.Next = findNext(page, anything)
		}
		if p.Next != "" {
			p.position = cursorAt(page, p.Next)
		}
		if isAbsolute(p.position.text) {
			p.link, p.position = p.position.text, value{}
		} else if p.Param == "" {
			p.Param = paramFor(p.Next)
		}
		return p.link+p.position.text != ""
	}
	if p.Next == "" {
		if p.link = nextLink(page.Header); p.link == "" && p.chosen {
			p.Next = findNext(page, isLink)
		}
	}
	if p.Next != "" {
		p.link = page.At(p.Next).Str
	}
	return p.link != ""
}

// overlooked speaks up if the first page is the last by the settings, and yet seems to lead on.
func (p *pager) overlooked(page Page) error {
	if p.pages > 1 || p.Next != "" && page.At(p.Next).Exists() {
		return nil
	}
	switch path := findNext(page, anything); {
	case path == "":
	case p.chosen:
		return fmt.Errorf(`paging: no %s was found, but the answer has something at %q; check "type" and "next"`, p.Type, path)
	default:
		p.count(fmt.Sprintf(`answer seems to lead to more pages at %q, which were not read; set "paging", to none if there are none`, path), 1)
	}
	return nil
}
