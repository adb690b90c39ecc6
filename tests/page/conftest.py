import pytest

from tests.page.visitor import Visitor
from tests.support.browser import browser  # noqa: F401


@pytest.fixture
def visit(browser):  # noqa: F811
    """Opens a service's page. It must call that service alone, and break no rule of its policy."""
    visitors = []

    def open_page(service, **options):
        context = browser.new_context(**options)
        visitors.append(Visitor(context.new_page(), service))
        return visitors[-1]

    yield open_page
    for visitor in visitors:
        visitor.page.context.close()
        assert visitor.complaints == []
        assert all(visitor.service.url in sent.url for sent in visitor.requests)


@pytest.fixture
def user(visit, service):
    return visit(service)
