from dataclasses import astuple, fields
from typing import Any

from django.core.management.base import CommandParser

from recommender.services.constants import LEAST_AVAILABILITY, SERVICES, in_words
from recommender.services.management.options import add_metric_and_method, checked, number
from recommender.services.operations import predictions
from recommender.services.serving.locations import Location, parse_asn, parse_country, parse_ip
from recommender.services.serving.results import Recommendation
from recsite.core.domains import Listing
from recsite.core.management.base import SiteCommand, add_format, add_limit
from recsite.core.progress import Progress

PASSED_ON = ("category", "metric", "method", "min_availability", "limit")


class Command(SiteCommand):
    help = "Rank services for a caller, who is given by id or by where they are."
    asks = SERVICES

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--user", metavar="ID")
        parser.add_argument("--ip", metavar="ADDRESS", type=checked(parse_ip, "an IP address"))
        parser.add_argument("--asn", metavar="N", type=checked(parse_asn, "an AS number"))
        parser.add_argument("--country", metavar="C", type=checked(parse_country, "a country"))
        parser.add_argument("--category", metavar="C", help="default: all services")
        add_metric_and_method(parser)
        parser.add_argument(
            "--min-availability",
            metavar="X",
            type=number(0, 1),
            default=LEAST_AVAILABILITY,
            help=f"the least share of calls that succeed (default: {LEAST_AVAILABILITY})",
        )
        add_limit(parser, default=10)
        add_format(parser)

    def run(self, progress: Progress, **options: Any) -> Listing:
        who = predictions.Who.take_from(options)
        ranked = predictions.recommend(who, **{name: options[name] for name in PASSED_ON})
        if who.user and who.location != Location():
            self.say(predictions.what_is_used(who))
        if not ranked:
            self.say(
                "Nothing to rank: no service is enabled and up, with a measured"
                f" {in_words(options['metric'])} and"
                f" an availability of {options['min_availability']:g} or more."
            )
        elif all(row.basis == "service" for row in ranked):
            self.say(
                "These figures are the same for every place. To tell what differs from there"
                " takes measurements by more callers nearby."
            )
        return Listing([field.name for field in fields(Recommendation)], map(astuple, ranked))
