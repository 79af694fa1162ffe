"""Every model's name, options and source."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Value = str | bool | float


@dataclass(frozen=True)
class Option:
    """One option of a model: its default, a line of help and, if it is a word, the words that it can be."""

    default: Value
    help: str
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """A model in the catalogue: its name, a summary, its source, and its options by name."""

    name: str
    summary: str
    citation: str
    factory: str = field(
        default="", repr=False
    )  # below gazecast.models: a class of models, or a function of one `FrameInput`
    options: Mapping[str, Option] = field(default_factory=dict)
    weights: tuple[str, ...] = field(default=("*",), repr=False)  # patterns of the shipped files that it uses


def _classical(name: str, module: str, summary: str, citation: str, **options: Option) -> Entry:
    return Entry(name, summary, citation, f"classical.{module}.{name}", options, ("classical.*", "appearance.*"))


CLASSICAL = (
    _classical("itti", "itti", "Centre against surround", "Itti, Koch and Niebur, IEEE TPAMI 1998"),
    _classical("gbvs", "gbvs", "Where a walk between unlike places settles", "Harel, Koch and Perona, NIPS 2006"),
    _classical("smvj", "gbvs", "The same with faces", "Cerf, Harel, Einhäuser and Koch, NIPS 2007"),
    _classical(
        "sr", "spectral", "The spectral residual", "Hou and Zhang, CVPR 2007",
        square=Option(False, "Work at 64×64, as OpenCV does, instead of keeping the aspect."),
        blur=Option(2.5, "The final Gaussian's deviation, in pixels of 64."),
    ),
    _classical("pqft", "spectral", "The phase of colour and motion", "Guo, Ma and Zhang, CVPR 2008"),
    _classical("hft", "spectral", "A smoothed quaternion spectrum", "Li, Levine, An, Xu and He, IEEE TPAMI 2013"),
    _classical("sun", "information", "Rare among natural pictures", "Zhang et al., Journal of Vision 2008"),
    _classical("aim", "information", "Rare within the picture", "Bruce and Tsotsos, NIPS 2005"),
    _classical("judd", "judd", "A linear classifier on 32 features", "Judd, Ehinger, Durand and Torralba, ICCV 2009"),
    _classical("swd", "contrast", "Spatially weighted dissimilarity", "Duan, Wu, Miao, Qing and Fu, CVPR 2011"),
    _classical("murray", "murray", "Colour induction", "Murray, Vanrell, Otazu and Parraga, CVPR 2011"),
    _classical("achanta", "contrast", "Distance from the mean colour", "Achanta et al., CVPR 2009"),
    _classical(
        "fes", "contrast", "Sparse samples of the surround", "Tavakoli, Rahtu and Heikkilä, SCIA 2011",
        prior=Option(True, "Use the fitted prior on location."),
    ),
    _classical("rcss", "contrast", "Random windows", "Vikram, Tscherepanow and Wrede, Pattern Recognition 2012"),
    _classical("nauge", "nauge", "Interest points", "after Nauge, Larabi and Fernandez-Maloigne 2012"),
)  # fmt: skip
STATICS = (*(entry.name for entry in CLASSICAL), "prior")
_SIDATY = {
    "static": Option("itti", "The model of the single picture.", STATICS),
    "fusion": Option("cnsp", "How the maps become one.", ("mean", "ns", "nm", "cns", "cnsp", "gnlns")),
    "speaker": Option("paper", "Whose estimate of who talks.", ("paper", "default")),
    "maps": Option("static+motion+speaker", "Which to fuse.", ("static", "static+motion", "static+motion+speaker")),
}
ENTRIES = (
    Entry("default", "Appearance, motion, sound direction and speakers", "gazecast", "default.DefaultModel"),
    Entry(
        "sidaty", "Static, dynamic and talking-face maps", "Sidaty, Larabi and Saadane, Electronic Imaging 2016",
        "sidaty.Sidaty", _SIDATY,
    ),
    Entry(
        "omniavs", "The OmniAVS network in its small preset", "after Zhu et al., OmniAVS", "omniavs.OmniAVSModel",
        weights=("omniavs.*",),
    ),
    *CLASSICAL,
    Entry("prior", "The centre, or the equator", "baseline", "baselines.Prior", weights=()),
    Entry("sound-energy", "Where ambisonic sound is loud", "baseline", "baselines.SoundEnergy", weights=()),
)  # fmt: skip
