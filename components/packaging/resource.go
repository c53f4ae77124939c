package packaging

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace/lang/el"
	"millrace/proc"
	"millrace/vfs"
)

const (
	maxResource  = 4 << 20
	fetchTimeout = 30 * time.Second
)

func isRemote(value string) bool {
	value = strings.TrimSpace(value)
	return strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "https://")
}

// readResource returns the XML that a property holds, or names by a path or URL.
func readResource(c *proc.Ctx, value string) (string, error) {
	if value = strings.TrimSpace(strings.TrimPrefix(value, "\ufeff")); strings.HasPrefix(value, "<") {
		return value, nil
	}
	if isRemote(value) {
		return fetch(c.Context(), value)
	}
	// The path may come from the retired config-file, which took expressions.
	template, err := el.Compile(value, nil)
	if err != nil {
		return "", err
	}
	path, err := template.Eval(c.Environment())
	if err != nil {
		return "", err
	}
	if u, err := url.Parse(path); err == nil && u.Scheme == "file" {
		path = u.Path
	}
	if info, err := c.FS().Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a plain file", proc.Quote(path))
	}
	file, err := vfs.Open(c.FS(), path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readText(file)
}

func fetch(ctx context.Context, address string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return "", errors.New("its URL is malformed")
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answers %s", request.URL.Redacted(), response.Status)
	}
	return readText(response.Body)
}

func readText(r io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxResource+1))
	if len(data) > maxResource {
		return "", fmt.Errorf("it is larger than %d MB", maxResource>>20)
	}
	return string(data), err
}
