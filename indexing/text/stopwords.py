"""Words that frame a question. They are indexed and searchable, but a page need not have them."""

_ENGLISH = """a an and are as at be been but by can could did do does for from had has have how i if in into is it
its many me much my of on or s should so t that the their there these they this to was we were what when where
which who whom whose why will with would you your"""
_RUSSIAN = """а бы был была были было в во вы где для до его ее если же за зачем и из или их к как какая какие каким
какое какой каком каких когда кто ли мне мы на о об он она они от по почему при с сколько со то у чем что чтобы
это я"""
_CHINESE = "的 了 是 在 和 与 吗 呢 我 谁 哪 什么 怎么 怎样 如何 为什么 哪些 哪个 哪里 多少"

STOP_WORDS = frozenset(f"{_ENGLISH} {_RUSSIAN} {_CHINESE}".split())
