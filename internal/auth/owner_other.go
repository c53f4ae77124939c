//go:build !unix

package auth

// handOver has nothing to do where a new file inherits the rights of its folder.
func (a *Authority) handOver(string) error { return nil }
