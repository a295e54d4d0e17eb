"""Getting a response for a request: HTTP, cookies, logins, proxies and the browser."""
