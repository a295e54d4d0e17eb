"""Schemathesis finds no server error. SCRAPAI_FUZZ_EXAMPLES makes the search longer."""

import os
from copy import deepcopy

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from tests.web.support import serving, stock

EXAMPLES = int(os.environ.get("SCRAPAI_FUZZ_EXAMPLES", "2"))


def pin(case, config, draft, realistic):
    """Whatever was generated, every URL is that of our own site."""
    body, page = case.body, f"{config['start_urls'][0]}p/1"
    if isinstance(body, dict) and case.path.endswith(("spiders", "config", "validate", "preview")):
        case.body = deepcopy(config)
        case.body["callbacks"]["parse_item"]["extract"]["generated"] = body or "h1"
    elif isinstance(body, dict):
        body.update({"url": page} if isinstance(body.get("url"), str) else {})
        body.update({"urls": [page]} if body.get("urls") else {})
        body.update({"browser": False} if "browser" in body else {})
    elif not isinstance(body, list | int | float | None):
        case.body = None
    if realistic:
        real = {"spider": config["name"], "draft": draft, "item": 1}
        kept = {} if case.method == "DELETE" and case.path.endswith("}") else real
        case.path_parameters.update({k: v for k, v in kept.items() if k in case.path_parameters})
        case.query.pop("project", None)


def test_no_request_gives_a_server_error(tmp_path, site):
    import schemathesis
    from schemathesis import GenerationMode

    config = stock(site, 3)
    with serving(tmp_path, crawls=False) as web:
        web.client.import_spider(config)
        web.client.crawl("shop")
        schema = schemathesis.openapi.from_url(f"{web.server.origin}/openapi.json")
        headers = {"Authorization": f"Bearer {web.server.token}"}
        statuses = set()
        for operation in (result.ok() for result in schema.get_all_operations()):
            is_of_draft = "{draft}" in operation.path
            page = {"url": f"{site.url}/p/1"}
            draft = web.post("drafts", page, status=201)["id"] if is_of_draft else ""
            cases = st.one_of(operation.as_strategy(generation_mode=one) for one in GenerationMode)

            @seed(19)
            @settings(
                max_examples=EXAMPLES,
                deadline=None,
                database=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(cases, st.sampled_from([True, True, False]), st.just(draft))
            def ask(case, realistic, draft):
                pin(case, config, draft, realistic)
                reply = case.call(headers=headers, timeout=120)
                statuses.add(reply.status_code)
                assert reply.status_code < 500, case.as_curl_command()

            ask()
        assert statuses >= {200, 202, 404, 422}
