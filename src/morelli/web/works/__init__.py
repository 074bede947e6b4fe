"""The routes and pages of one work: asking, comparing, its label, its tags and its files."""

from fastapi import APIRouter

from morelli.web.works import asking, comparing, following, item, label_editor, links, tagging

router = APIRouter()
for _module in (asking, comparing, label_editor, links, tagging, following):
    router.include_router(_module.api)
for _module in (item, comparing, label_editor, links):
    router.include_router(_module.pages, include_in_schema=False)
