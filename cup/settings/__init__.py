"""One typed, frozen settings model, with a section per stage."""

from cup.settings.evaluate import EvaluateSettings
from cup.settings.ingest import IngestSettings
from cup.settings.operations import ComputeSettings, PublishSettings
from cup.settings.profiles import ProfileSettings
from cup.settings.section import Section
from cup.settings.split import SplitSettings
from cup.settings.training import EncodeSettings, NegativesSettings, RelatednessSettings, TrainSettings


class Settings(Section):
    ingest: IngestSettings = IngestSettings()
    split: SplitSettings = SplitSettings()
    profiles: ProfileSettings = ProfileSettings()
    relatedness: RelatednessSettings = RelatednessSettings()
    negatives: NegativesSettings = NegativesSettings()
    encode: EncodeSettings = EncodeSettings()
    train: TrainSettings = TrainSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    publish: PublishSettings = PublishSettings()
    compute: ComputeSettings = ComputeSettings()
