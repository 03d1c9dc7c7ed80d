"""The works that the Methods may cite, by the way in which they are cited."""

REFERENCES = {
    "Abdi, O'Toole, Valentin & Edelman, 2005": (
        "Abdi, H., O'Toole, A. J., Valentin, D., & Edelman, B. (2005). DISTATIS: The analysis of "
        "multiple distance matrices. IEEE Conference on Computer Vision and Pattern Recognition "
        "Workshops, 42-47."
    ),
    "Abdi, Valentin, Chollet & Chrea, 2007": (
        "Abdi, H., Valentin, D., Chollet, S., & Chrea, C. (2007). Analyzing assessors and products "
        "in sorting tasks: DISTATIS, theory and applications. Food Quality and Preference, 18, "
        "627-640."
    ),
    "Anderson, 2001": (
        "Anderson, M. J. (2001). A new method for non-parametric multivariate analysis of "
        "variance. Austral Ecology, 26, 32-46."
    ),
    "Benjamini & Hochberg, 1995": (
        "Benjamini, Y., & Hochberg, Y. (1995). Controlling the false discovery rate: a practical "
        "and powerful approach to multiple testing. Journal of the Royal Statistical Society "
        "Series B, 57, 289-300."
    ),
    "Cadoret & Husson, 2013": (
        "Cadoret, M., & Husson, F. (2013). Construction and evaluation of confidence ellipses "
        "applied at sensory data. Food Quality and Preference, 28, 106-115."
    ),
    "Holm, 1979": (
        "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian "
        "Journal of Statistics, 6, 65-70."
    ),
    "Llobell, Vigneau & Qannari, 2019": (
        "Llobell, F., Vigneau, E., & Qannari, E. M. (2019). Clustering datasets by means of "
        "CLUSTATIS with identification of atypical datasets. Application to sensometrics. Food "
        "Quality and Preference, 75, 97-104."
    ),
    "Rousseeuw, 1987": (
        "Rousseeuw, P. J. (1987). Silhouettes: A graphical aid to the interpretation and "
        "validation of cluster analysis. Journal of Computational and Applied Mathematics, 20, "
        "53-65."
    ),
    "Westfall & Young, 1993": (
        "Westfall, P. H., & Young, S. S. (1993). Resampling-Based Multiple Testing: Examples and "
        "Methods for p-Value Adjustment. Wiley."
    ),
}
