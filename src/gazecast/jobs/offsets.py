"""The analysis that `encode` and `roi` share: maps, faces and text from one pass, made into QP offsets."""

from gazecast.delivery.encoding.protection import ProtectedRegions
from gazecast.files import StrPath
from gazecast.jobs.maps import ResolvedInput
from gazecast.models import Model
from gazecast.perception.features import perceive
from gazecast.prediction import predict_recording
from gazecast.progress import Reporter, tracked
from gazecast.saliency import Saliency


def maps_and_regions(
    resolved: ResolvedInput, model: StrPath | Model, reporter: Reporter, *, protect: bool
) -> tuple[Saliency, ProtectedRegions | None]:
    """The clip's maps, and its faces and text if they are to be protected. Saved maps hold neither of those."""
    if not protect:
        return resolved.result(model, reporter), None
    clip, regions = resolved.clip, ProtectedRegions(resolved.clip.surface)
    progress = reporter.task(clip.path)
    if not resolved.saved:
        return predict_recording(clip, model, regions.recorded, progress), regions
    for features in tracked(perceive(clip), clip, progress):
        if features.appearance is not None:
            regions.add(features.time, features.appearance)
    return resolved.result(model, reporter), regions
