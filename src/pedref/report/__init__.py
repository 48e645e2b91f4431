"""What a run has to say, as a page, a methods appendix and tables."""

from typing import TYPE_CHECKING

from pedref.lazy import on_demand

# Drawing and templates are slow to load, and most runs write no files.
if TYPE_CHECKING:
    from pedref.report import charts as charts
    from pedref.report import documents as documents
    from pedref.report import figures as figures
    from pedref.report import method_charts as method_charts
    from pedref.report import pair_charts as pair_charts
    from pedref.report import stated_charts as stated_charts
    from pedref.report import summary_page as summary_page
else:
    __getattr__ = on_demand(__name__, {})
